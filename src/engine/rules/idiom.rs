//! Well-known functions that the search recognizes by their values.

use crate::ir::{Dag, Id, Width};
use crate::lang::forms::Form;
use crate::lang::template::{NodeId, Template};
use crate::lang::{Render, Result, family};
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

    /// Whether a slot is that of an operand or of the result.
    fn is_outer(&self, slot: usize) -> bool {
        let template = &self.template;
        template.slot(self.root) == slot || template.variables.iter().any(|operand| template.slot(operand.node) == slot)
    }

    /// The idiom over `operands`, which have one width, unless it needs more than `max_bits`. A width that neither they
    /// nor the result settle is twice theirs.
    pub fn apply(&self, dag: &mut Dag, operands: &[Id], max_bits: u32) -> Option<Id> {
        let width = dag[operands[0]].width;
        let doubled = Width::new(2 * width.bits()).filter(|wide| wide.bits() <= max_bits);
        let mut widths = Vec::new();
        for (slot, fixed) in self.template.fixed.iter().enumerate() {
            widths.push(match fixed {
                Some(stated) => *stated,
                None if self.is_outer(slot) => width,
                None => doubled?,
            });
        }
        let built = self.template.build(dag, &widths, |_, number, _| operands[number]).ok()?;
        let root = built[self.root];
        let folded = dag.rebuild(&[root], |dag, id, node| if operands.contains(&id) { id } else { dag.fold(node) });
        Some(folded[&root])
    }

    /// The idiom over the operands that `operand` gives for its names, if it has them all.
    pub fn apply_by_name(&self, dag: &mut Dag, operand: impl Fn(&str) -> Option<Id>) -> Option<Id> {
        let operands: Option<Vec<Id>> =
            self.template.variables.iter().map(|variable| operand(&variable.name)).collect();
        self.apply(dag, &operands?, 0)
    }
}

fn read_embedded(name: &str, text: &str) -> Vec<Idiom> {
    let all = family::read(text).and_then(|forms| forms.iter().map(Idiom::read).collect());
    all.unwrap_or_else(|error| panic!("{}", error.render(name, text)))
}

/// The ways to apply an operator to all the fields of a word, each named after its operator.
pub(crate) fn field_forms() -> &'static [Idiom] {
    static FORMS: LazyLock<Vec<Idiom>> =
        LazyLock::new(|| read_embedded("rules/fields.sexp", include_str!("../../../rules/fields.sexp")));
    &FORMS
}

pub(crate) fn idioms() -> &'static [Idiom] {
    static IDIOMS: LazyLock<Vec<Idiom>> =
        LazyLock::new(|| read_embedded("rules/idioms.sexp", include_str!("../../../rules/idioms.sexp")));
    &IDIOMS
}
