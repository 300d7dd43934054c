//! One rule: reading it, and its instances at given widths.

use crate::ir::{Dag, Flags, Id, Op, Width};
use crate::matcher::Pattern;
use crate::syntax::forms::{self, Form};
use crate::syntax::template::{Kind, NodeId, Template};
use crate::syntax::{Error, Result, suggestion};

/// Each width that a rule leaves open multiplies the instances to prove.
const MAX_OPEN_WIDTHS: usize = 4;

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
    /// The left side, the right side and the guard, as written.
    pub forms: (Form, Form, Option<Form>),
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

impl Rule {
    pub fn new(name: &str, lhs: &Form, rhs: &Form, guard: Option<&Form>, widths: Option<Vec<Width>>) -> Result<Rule> {
        let mut template = Template::default();
        let left = template.read(lhs)?;
        template.closed = true;
        let right = template.read(rhs)?;
        template.unify(left, right, rhs)?;
        let condition = guard.map(|guard| template.read_condition(guard)).transpose()?;
        template.finish();
        let blame = |node: NodeId, message: &str| Err(Error::at(template.spans[node].clone(), message));
        template.check_size()?;
        for (node, kind) in &template.nodes {
            match kind {
                Kind::Variable(number) if !template.variables[*number].name.starts_with('?') => {
                    let name = &template.variables[*number].name;
                    return blame(node, &format!("`{name}` is not defined; a variable starts with `?`"));
                }
                Kind::Op(operation)
                    if operation.flags != Flags::NONE || matches!(operation.op, Op::Freeze | Op::Poison) =>
                {
                    return blame(
                        node,
                        "rules have no flags, freeze or poison; state a guard such as `(add-nuw ?x ?y)`",
                    );
                }
                _ => {}
            }
        }
        let pattern = Pattern::new(&template, left)
            .ok_or_else(|| lhs.error("the left side must be an operator with a variable under it"))?;
        let settled = |node: NodeId| {
            let slot = template.slot(node);
            template.fixed[slot].is_some() || pattern.bound.iter().any(|&bound| template.slot(bound) == slot)
        };
        if let Some(node) = template.nodes.keys().find(|&node| !settled(node)) {
            return blame(node, "nothing on the left side gives this a width");
        }
        if let Some(crate::syntax::template::Variable { node, .. }) =
            template.variables.iter().find(|variable| !pattern.bound.contains(&variable.node))
        {
            return blame(*node, "the left side does not match this variable");
        }
        if template.fixed.iter().filter(|fixed| fixed.is_none()).count() > MAX_OPEN_WIDTHS {
            return Err(lhs.error(format!("a rule may leave at most {MAX_OPEN_WIDTHS} widths open")));
        }
        let forms = (lhs.clone(), rhs.clone(), guard.cloned());
        let is_work = |node: &NodeId| matches!(template.nodes[*node], Kind::Op(_)) && !pattern.is_constant[*node];
        let size = |root: NodeId| template.cone(root).into_iter().filter(is_work).count() as isize;
        let growth = size(right) - size(left);
        Ok(Rule { name: name.to_owned(), template, pattern, rhs: right, guard: condition, widths, growth, forms })
    }

    /// From the texts of its parts. An error comes with the text that it points into.
    pub fn parse<'t>(
        name: &str,
        texts: (&'t str, &'t str, Option<&'t str>),
        widths: Option<Vec<Width>>,
    ) -> std::result::Result<Rule, (Error, String)> {
        let text = [texts.0, texts.1].into_iter().chain(texts.2).collect::<Vec<_>>().join("\n");
        let rule = forms::read(&text).and_then(|forms| match (&forms[..], texts.2) {
            ([lhs, rhs], None) => Rule::new(name, lhs, rhs, None, widths),
            ([lhs, rhs, guard], Some(_)) => Rule::new(name, lhs, rhs, Some(guard), widths),
            _ => Err(Error::at(0..text.len(), "each side, and the guard, must be one term")),
        });
        rule.map_err(|error| (error, text))
    }

    /// The rule with one width for each slot, if it exists there.
    pub fn instance(&self, widths: &[Width]) -> Option<Instance> {
        let (template, mut dag) = (&self.template, Dag::default());
        let built = template.build(&mut dag, widths, |dag, number, width| dag.input(width, number)).ok()?;
        // A cast to the same width is left out when building, and so would never be matched.
        let is_matched = |node: NodeId| matches!(&template.nodes[node], Kind::Op(operation) if built[operation.operands[0]] != built[node]);
        let variables = template.variables.iter().map(|variable| widths[template.slot(variable.node)]).collect();
        let (lhs, rhs, guard) = (built[self.pattern.root], built[self.rhs], self.guard.map(|guard| built[guard]));
        self.pattern.operators().all(is_matched).then_some(Instance { dag, variables, lhs, rhs, guard })
    }

    /// `usual`, and the widest type that the rule names.
    pub fn usual_widths(&self, usual: &[Width]) -> Vec<Width> {
        let mut widths: Vec<Width> =
            usual.iter().copied().chain(self.template.fixed.iter().flatten().copied().max()).collect();
        widths.sort_unstable();
        widths.dedup();
        widths
    }

    /// The instances whose widest type is `widest`, with each other open width among `others`.
    pub fn instances(&self, widest: Width, others: &[Width]) -> impl Iterator<Item = Instance> {
        let mut choices: Vec<Width> = others.iter().copied().filter(|&width| width < widest).chain([widest]).collect();
        // With three open widths, a spread of the narrower ones keeps the number of instances in hand.
        if self.template.fixed.iter().filter(|fixed| fixed.is_none()).count() > 2 && widest.bits() > 8 {
            choices.retain(|&width| width == widest || [1, 5, 8, 16, 32, 64].contains(&width.bits()));
        }
        let assignments = self.template.fixed.iter().fold(vec![Vec::new()], |assignments: Vec<Vec<Width>>, fixed| {
            let choices = fixed.as_ref().map_or(&choices[..], std::slice::from_ref);
            assignments
                .iter()
                .flat_map(|start| choices.iter().map(move |&width| [&start[..], &[width]].concat()))
                .collect()
        });
        assignments
            .into_iter()
            .filter(move |widths| widths.iter().max() == Some(&widest))
            .filter_map(|widths| self.instance(&widths))
    }
}

impl std::fmt::Display for Rule {
    /// As it would be written in a rule file.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (lhs, rhs, guard) = &self.forms;
        let guard = guard.as_ref().map(|guard| format!(" :if {guard}"));
        let numbers =
            |widths: &Vec<Width>| widths.iter().map(|width| width.bits().to_string()).collect::<Vec<_>>().join(" ");
        let widths = self.widths.as_ref().map(|widths| format!(" :widths ({})", numbers(widths)));
        write!(
            f,
            "(rule {} {lhs} {rhs}{}{})",
            forms::as_atom(&self.name),
            guard.unwrap_or_default(),
            widths.unwrap_or_default()
        )
    }
}

fn rule(form: &Form) -> Result<Rule> {
    let Some(("rule", [name, lhs, rhs, options @ ..])) = form.call() else {
        return Err(form.error("expected `(rule NAME LEFT RIGHT)`, perhaps with `:if GUARD` and `:widths (N...)`"));
    };
    let (mut guard, mut widths) = (None, None);
    for option in options.chunks(2) {
        match (option[0].atom(), option.get(1)) {
            (Some(":if"), Some(condition)) if guard.is_none() => guard = Some(condition),
            (Some(":widths"), Some(list)) if widths.is_none() => {
                let width =
                    |form: &Form| Width::new(form.count()?).ok_or_else(|| form.error("a width is from 1 to 128"));
                widths = Some(
                    list.list()
                        .ok_or_else(|| list.error("expected a list of widths"))?
                        .iter()
                        .map(width)
                        .collect::<Result<_>>()?,
                );
            }
            (word, _) => {
                let hint =
                    word.map(|word| suggestion(word, [":if", ":widths"].into_iter().filter(|&known| known != word)));
                return Err(option[0]
                    .error(format!("expected one `:if GUARD` or `:widths (N...)`{}", hint.unwrap_or_default())));
            }
        }
    }
    Rule::new(name.name()?, lhs, rhs, guard, widths)
}

/// The rules of a `.rules` file.
pub(crate) fn read(text: &str) -> Result<Vec<Rule>> {
    let (mut rules, mut names) = (Vec::new(), rustc_hash::FxHashSet::default());
    for form in forms::read(text)? {
        let rule = rule(&form)?;
        if !names.insert(rule.name.clone()) {
            return Err(form.error(format!("there are two rules named `{}`", rule.name)));
        }
        rules.push(rule);
    }
    Ok(rules)
}
