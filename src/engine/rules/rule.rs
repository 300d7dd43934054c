//! One rule: what makes it well formed, and its instances at given widths.

use crate::engine::matcher::{Pattern, names_constant};
use crate::ir::{Dag, Flags, Id, Op, Width};
use crate::lang::forms::{self, Form, Shape};
use crate::lang::template::{Kind, Literal, NodeId, Template};
use crate::lang::{Error, Result};

/// Each width that a rule leaves open multiplies the instances to prove.
const MAX_OPEN_WIDTHS: usize = 4;

/// A rule's parts, as written.
#[derive(Clone, Debug)]
pub(crate) struct Forms {
    pub lhs: Form,
    pub rhs: Form,
    pub guard: Option<Form>,
}

/// A rule's parts, yet to be read.
#[derive(Clone, Copy)]
pub(crate) struct Texts<'a> {
    pub lhs: &'a str,
    pub rhs: &'a str,
    pub guard: Option<&'a str>,
}

impl Texts<'_> {
    /// One part on each line. This is the text that [`Rule::parse`]'s errors point into.
    pub fn joined(self) -> String {
        [&[self.lhs, self.rhs], self.guard.as_slice()].concat().join("\n")
    }
}

/// The claim that two terms are equal wherever a guard holds.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub name: String,
    pub template: Template,
    /// The left side.
    pub pattern: Pattern,
    pub rhs: NodeId,
    pub guard: Option<NodeId>,
    /// If the rule is limited, the widths that its widest type may have.
    pub widths: Option<Vec<Width>>,
    /// How many more operators the right side has than the left.
    pub growth: isize,
    pub forms: Forms,
}

/// A rule at one choice of widths. Its variables are inputs, in the template's order.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub dag: Dag,
    pub variables: Vec<Width>,
    pub lhs: Id,
    pub rhs: Id,
    pub guard: Option<Id>,
}

impl Instance {
    pub fn roots(&self) -> Vec<Id> {
        [&[self.lhs, self.rhs], self.guard.as_slice()].concat()
    }

    pub fn widest(&self) -> Width {
        self.dag.nodes().iter().map(|node| node.width).max().unwrap_or(Width::BOOL)
    }
}

fn error_at(template: &Template, node: NodeId, message: impl Into<String>) -> Error {
    Error::at(template.spans[node].clone(), message)
}

/// Refuses what a snippet may have and a rule may not.
fn check_words(template: &Template) -> Result<()> {
    for (node, kind) in &template.nodes {
        match kind {
            Kind::Variable(number) if !template.variables[*number].name.starts_with('?') => {
                let name = &template.variables[*number].name;
                return Err(error_at(template, node, format!("`{name}` is not defined; a variable starts with `?`")));
            }
            Kind::Op(operation)
                if operation.flags != Flags::NONE || matches!(operation.op, Op::Freeze | Op::Poison) =>
            {
                let message = "rules have no flags, freeze or poison; state a guard such as `(add-nuw ?x ?y)`";
                return Err(error_at(template, node, message));
            }
            _ => {}
        }
    }
    Ok(())
}

/// A match must give every width and every variable.
fn check_bindings(template: &Template, pattern: &Pattern) -> Result<()> {
    for node in template.nodes.keys() {
        let slot = template.slot(node);
        let is_matched = pattern.bound.iter().any(|&bound| template.slot(bound) == slot);
        if template.fixed[slot].is_none() && !is_matched {
            return Err(error_at(template, node, "nothing on the left side gives this a width"));
        }
    }
    for variable in &template.variables {
        if !pattern.bound.contains(&variable.node) {
            return Err(error_at(template, variable.node, "the left side does not match this variable"));
        }
    }
    Ok(())
}

/// With `or` and `and` for the selects that short-circuit. Says whether there were any.
fn flatten_selects(form: &mut Form) -> bool {
    let Shape::List(items) = &mut form.shape else { return false };
    let mut has_changed = false;
    for item in items.iter_mut() {
        has_changed |= flatten_selects(item);
    }
    let (op, constant_arm) = match items.iter().map(Form::atom).collect::<Vec<_>>()[..] {
        [Some("select"), _, Some("true"), _] => (Op::Or, 2),
        [Some("select"), _, _, Some("false")] => (Op::And, 3),
        _ => return has_changed,
    };
    // The constant arm gives way to a type, so that the operands still have one bit.
    let mut bool_type = items.remove(constant_arm);
    bool_type.shape = Shape::Atom(Width::BOOL.to_string());
    items.insert(1, bool_type);
    items[0].shape = Shape::Atom(op.name().into());
    true
}

impl Rule {
    pub fn new(name: &str, forms: Forms, widths: Option<Vec<Width>>) -> Result<Rule> {
        let mut template = Template::default();
        let lhs = template.read(&forms.lhs)?;
        template.closed = true;
        let rhs = template.read(&forms.rhs)?;
        template.unify(lhs, rhs, &forms.rhs)?;
        let guard = match &forms.guard {
            Some(guard) => Some(template.read_condition(guard)?),
            None => None,
        };
        template.finish();
        template.check_size()?;
        check_words(&template)?;
        let Some(pattern) = Pattern::new(&template, lhs) else {
            return Err(forms.lhs.error("the left side must be an operator with a variable under it"));
        };
        check_bindings(&template, &pattern)?;
        let is_work = |node: &NodeId| matches!(template.nodes[*node], Kind::Op(_)) && !pattern.is_constant[*node];
        let size = |root: NodeId| template.cone(root).into_iter().filter(is_work).count() as isize;
        let growth = size(rhs) - size(lhs);
        let rule = Rule { name: name.to_owned(), template, pattern, rhs, guard, widths, growth, forms };
        if rule.open_widths() > MAX_OPEN_WIDTHS {
            return Err(rule.forms.lhs.error(format!("a rule may leave at most {MAX_OPEN_WIDTHS} widths open")));
        }
        Ok(rule)
    }

    pub fn parse(name: &str, texts: Texts, widths: Option<Vec<Width>>) -> Result<Rule> {
        let text = texts.joined();
        let mut parts = forms::read(&text)?.into_iter();
        match [parts.next(), parts.next(), parts.next(), parts.next()] {
            [Some(lhs), Some(rhs), guard, None] if guard.is_some() == texts.guard.is_some() => {
                Rule::new(name, Forms { lhs, rhs, guard }, widths)
            }
            _ => Err(Error::at(0..text.len(), "each side, and the guard, must be one term")),
        }
    }

    /// The rule as it must be to match code. LLVM writes `a && b` as a select, which as a total term is read as `and`.
    pub fn for_matching(self) -> Rule {
        let mut forms = self.forms.clone();
        if !flatten_selects(&mut forms.lhs) {
            return self;
        }
        Rule::new(&self.name, forms, self.widths.clone()).unwrap_or(self)
    }

    /// Whether its guard speaks of more than constants, and so needs the analysis.
    pub fn needs_facts(&self) -> bool {
        let is_variable =
            |node| matches!(self.template.nodes[node], Kind::Variable(number) if !self.is_constant(number));
        self.guard.is_some_and(|guard| self.template.cone(guard).into_iter().any(is_variable))
    }

    /// Whether it has a number other than those near zero, which mean the same at every width.
    pub fn has_bare_number(&self) -> bool {
        self.template.nodes.values().any(|kind| matches!(kind, Kind::Literal(Literal::Number { magnitude: 3.., .. })))
    }

    /// How many of its types have no stated width.
    pub fn open_widths(&self) -> usize {
        self.template.fixed.iter().filter(|fixed| fixed.is_none()).count()
    }

    /// Whether the variable with this number matches only constants.
    pub fn is_constant(&self, variable: usize) -> bool {
        names_constant(&self.template.variables[variable].name)
    }

    /// The rule with one width for each slot, if it exists there.
    pub fn instance(&self, widths: &[Width]) -> Option<Instance> {
        let template = &self.template;
        let mut dag = Dag::default();
        let built = template.build(&mut dag, widths, |dag, number, width| dag.input(width, number)).ok()?;
        // A cast to the same width is left out when building, and so would never be matched.
        let is_left_out = |node: NodeId| built[template.nodes[node].operands()[0]] == built[node];
        if self.pattern.operators().any(is_left_out) {
            return None;
        }
        Some(Instance {
            dag,
            variables: template.variables.iter().map(|variable| widths[template.slot(variable.node)]).collect(),
            lhs: built[self.pattern.root],
            rhs: built[self.rhs],
            guard: self.guard.map(|guard| built[guard]),
        })
    }

    /// `usual`, and the widest type that the rule names.
    pub fn usual_widths(&self, usual: &[Width]) -> Vec<Width> {
        let mut widths = usual.to_vec();
        widths.extend(self.template.fixed.iter().flatten().max());
        widths.sort_unstable();
        widths.dedup();
        widths
    }

    /// The instances whose widest type is `widest`, with each other open width among `others`.
    pub fn instances(&self, widest: Width, others: &[Width]) -> impl Iterator<Item = Instance> + use<'_> {
        /// With three open widths, a spread of the narrower ones keeps the number of instances in hand.
        const SPREAD: [u32; 6] = [1, 5, 8, 16, 32, 64];
        let mut choices: Vec<Width> = others.iter().copied().filter(|&width| width < widest).collect();
        if self.open_widths() > 2 && widest.bits() > 8 {
            choices.retain(|width| SPREAD.contains(&width.bits()));
        }
        choices.push(widest);
        let mut assignments: Vec<Vec<Width>> = vec![Vec::new()];
        for fixed in &self.template.fixed {
            let options = if fixed.is_some() { fixed.as_slice() } else { &choices };
            let mut longer = Vec::new();
            for start in &assignments {
                longer.extend(options.iter().map(|&width| [&start[..], &[width]].concat()));
            }
            assignments = longer;
        }
        assignments.retain(|widths| widths.iter().max() == Some(&widest));
        assignments.into_iter().filter_map(|widths| self.instance(&widths))
    }
}
