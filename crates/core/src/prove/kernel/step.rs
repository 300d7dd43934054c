//! The steps by which a goal gives way to others that imply it.

use super::Rewrite;
use crate::ir::{Dag, Id, IdMap, Node, Op, Width};
use crate::prove::{Claim, Statement};

#[derive(Clone, Debug)]
pub enum Step {
    /// These terms become new inputs. The old goal is then an instance of the new one.
    Generalize(Vec<Id>),
    /// A goal with no assumptions, on words of one bit. `&`, `|` and `^` treat each bit alike and on its own, and so do the
    /// constants 0 and -1. Any other term becomes an input.
    OneBit,
    Split(Split),
    Rewrite(Rewrite),
}

/// A case split. Its goals are that some case always applies, and then the old goal in each case.
#[derive(Clone, Debug)]
pub struct Split {
    /// The goal's DAG, with more terms after it.
    pub dag: Dag,
    pub terms: Vec<Id>,
    /// Each says what all of `terms` are equal to, and has those put for them.
    pub cases: Vec<Vec<Id>>,
    /// Whether a case also assumes its equations.
    pub assumes: bool,
}

fn generalize(goal: &Claim, terms: &[Id]) -> Option<Claim> {
    let mut widths = goal.widths.clone();
    let mut numbers = IdMap::default();
    for &id in terms {
        numbers.insert(id, widths.len());
        widths.push(goal.dag.nodes().get(id.index())?.width);
    }
    let build = |into: &mut Dag, id: Id, node: Node| match numbers.get(&id) {
        Some(&number) => into.input(node.width, number),
        None => into.add(node),
    };
    Some(Claim::copied(&goal.dag, widths, &goal.statement(), build))
}

fn one_bit(goal: &Claim) -> Claim {
    let (mut dag, mut widths, mut bits) = (Dag::default(), Vec::new(), IdMap::default());
    for id in goal.dag.cone_until(&[goal.left, goal.right], |id| !goal.dag[id].op.is_bitwise()) {
        let node = &goal.dag[id];
        let bit = match node.constant() {
            Some(value) if value == 0 || value == node.width.mask() => dag.truth(value != 0),
            _ if node.op.is_bitwise() => dag.op(node.op, node.map(|arg| bits[&arg]).args()),
            _ => {
                widths.push(Width::BOOL);
                dag.input(Width::BOOL, widths.len() - 1)
            }
        };
        bits.insert(id, bit);
    }
    Claim { dag, widths, assumed: Vec::new(), left: bits[&goal.left], right: bits[&goal.right] }
}

impl Split {
    fn goals(&self, goal: &Claim) -> Option<Vec<Claim>> {
        let all_terms = self.terms.iter().chain(self.cases.iter().flatten()).copied();
        let Claim { mut dag, widths, .. } = goal.over(&self.dag, all_terms)?;
        let mut goals = Vec::new();
        let mut is_some_case = dag.truth(false);
        for case in &self.cases {
            let mut values = IdMap::default();
            let mut applies = dag.truth(true);
            for (&term, &value) in self.terms.iter().zip(case) {
                (dag[term].width == dag[value].width).then_some(())?;
                values.insert(term, value);
                let is_equal = dag.op(Op::Eq, &[term, value]);
                applies = dag.op(Op::And, &[applies, is_equal]);
            }
            is_some_case = dag.op(Op::Or, &[is_some_case, applies]);
            let new =
                dag.rebuild(&goal.roots(), |dag, id, node| values.get(&id).copied().unwrap_or_else(|| dag.add(node)));
            let mut statement = goal.statement().renamed(&new);
            statement.assumed.extend(self.assumes.then_some(applies));
            goals.push(Claim::of(&dag, &widths, &statement));
        }
        let cover = Statement { assumed: goal.assumed.clone(), left: is_some_case, right: dag.truth(true) };
        goals.insert(0, Claim::of(&dag, &widths, &cover));
        Some(goals)
    }
}

impl Step {
    /// `None` if the step does not fit the goal.
    pub fn goals(&self, goal: &Claim) -> Option<Vec<Claim>> {
        let goals = match self {
            Step::Generalize(terms) => vec![generalize(goal, terms)?],
            Step::OneBit => vec![one_bit(goal)],
            Step::Split(split) => split.goals(goal)?,
            Step::Rewrite(rewrite) => rewrite.goals(goal)?,
        };
        Some(goals.into_iter().map(Claim::with_conjuncts).collect())
    }
}
