//! Well-known functions that the search recognizes by their values.

use crate::ir::{Dag, Id, Width};
use crate::syntax::Result;
use crate::syntax::forms::{self, Form};
use crate::syntax::template::{NodeId, Template};
use std::sync::LazyLock;

pub(crate) struct Idiom {
    pub name: String,
    /// Whether a wider result extends its sign.
    pub is_signed: bool,
    /// Whether synthesis builds on it.
    pub is_seed: bool,
    template: Template,
    root: NodeId,
}

impl Idiom {
    fn read(form: &Form) -> Result<Idiom> {
        let Some(("idiom", [name, term, options @ ..])) = form.call() else {
            return Err(form.error("expected `(idiom NAME TERM)`"));
        };
        let has = |word: &str| options.iter().any(|option| option.atom() == Some(word));
        let mut template = Template::default();
        let root = template.read(term)?;
        template.finish();
        Ok(Idiom { name: name.name()?.to_owned(), is_signed: has(":signed"), is_seed: has(":seed"), template, root })
    }

    pub fn arity(&self) -> usize {
        self.template.variables.len()
    }

    /// The idiom over `operands`, which have one width, unless it needs more than `max_bits`. A width that neither they
    /// nor the result settle is twice theirs.
    pub fn apply(&self, dag: &mut Dag, operands: &[Id], max_bits: u32) -> Option<Id> {
        let (template, width) = (&self.template, dag[operands[0]].width);
        let settled = |slot: usize| {
            template.variables.iter().any(|variable| template.slot(variable.node) == slot)
                || template.slot(self.root) == slot
        };
        let doubled = Width::new(2 * width.bits()).filter(|wide| wide.bits() <= max_bits);
        let of_slot =
            |(slot, fixed): (usize, &Option<Width>)| fixed.or(if settled(slot) { Some(width) } else { doubled });
        let widths: Vec<Width> = template.fixed.iter().enumerate().map(of_slot).collect::<Option<_>>()?;
        let root = template.build(dag, &widths, |_, number, _| operands[number]).ok()?[self.root];
        Some(dag.rebuild(&[root], |dag, id, node| if operands.contains(&id) { id } else { dag.fold(node) })[&root])
    }
}

pub(crate) fn idioms() -> &'static [Idiom] {
    const TEXT: &str = include_str!("../../rules/idioms.sexp");
    static IDIOMS: LazyLock<Vec<Idiom>> = LazyLock::new(|| {
        let all = forms::read(TEXT).and_then(|forms| forms.iter().map(Idiom::read).collect());
        all.unwrap_or_else(|error| panic!("{}", error.render("rules/idioms.sexp", TEXT)))
    });
    &IDIOMS
}
