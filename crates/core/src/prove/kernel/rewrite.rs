//! Putting equals for equals.
//!
//! The invariant is that two terms of one class are equal wherever the goal's assumptions hold. Each [`Equation`] joins two
//! classes, and gives a reason why that keeps the invariant. Sweeping, folding and induction are all made of this.

use crate::ir::{Dag, Id, IdMap, Op};
use crate::prove::{Claim, Statement};

/// Its goals are the lemmas, then those of the equations in order, and last the result.
#[derive(Clone, Debug)]
pub struct Rewrite {
    /// The goal's DAG, with more terms after it.
    pub dag: Dag,
    /// They assume nothing, and so hold of any terms that are put for their inputs.
    pub lemmas: Vec<Claim>,
    pub equations: Vec<Equation>,
    /// Each of its terms is equal to one of the goal's.
    pub result: Statement,
}

#[derive(Clone, Debug)]
pub enum Equation {
    /// One operator on operands that are equal.
    Congruent(Id, Id),
    /// The sides of a lemma, with these terms for the inputs with these numbers.
    Instance { lemma: usize, inputs: Vec<(usize, Id)> },
    /// A goal of its own. It may assume what is equal to an assumption.
    Goal(Statement),
    /// Pairs of one width, as the one goal that all their differences are zero. `by` is `-` or `^`.
    Differences { pairs: Vec<[Id; 2]>, by: Op },
}

/// Adds the two sides of a lemma to `dag`. `None` if a term has not the width of its input.
pub fn instantiate(lemma: &Claim, inputs: &[(usize, Id)], dag: &mut Dag) -> Option<[Id; 2]> {
    inputs.iter().all(|&(number, term)| lemma.widths.get(number) == Some(&dag[term].width)).then_some(())?;
    let new = lemma.dag.copy(&[lemma.left, lemma.right], dag, |dag, _, node| {
        let given = inputs.iter().find(|&&(number, _)| node.op == Op::Input && node.imm == number as u128);
        given.map_or_else(|| dag.add(node), |&(_, term)| term)
    });
    Some([new[&lemma.left], new[&lemma.right]])
}

/// A union-find. A term that is not listed is alone in its class.
#[derive(Default)]
struct Classes(IdMap<Id>);

impl Classes {
    fn find(&self, mut id: Id) -> Id {
        while let Some(&parent) = self.0.get(&id) {
            id = parent;
        }
        id
    }

    fn are_equal(&self, a: Id, b: Id) -> bool {
        self.find(a) == self.find(b)
    }

    fn join(&mut self, [a, b]: [Id; 2]) {
        let (a, b) = (self.find(a), self.find(b));
        if a != b {
            self.0.insert(a.max(b), a.min(b));
        }
    }

    fn are_congruent(&self, dag: &Dag, a: Id, b: Id) -> bool {
        dag[a].op.arity() > 0 && dag[a].map(|arg| self.find(arg)) == dag[b].map(|arg| self.find(arg))
    }

    /// Whether each of the conditions is true wherever the goal's assumptions are.
    fn are_assumed(&self, goal: &Claim, conditions: &[Id]) -> bool {
        let assumed: crate::ir::IdSet = goal.assumed.iter().map(|&id| self.find(id)).collect();
        conditions.iter().all(|&condition| assumed.contains(&self.find(condition)))
    }
}

fn all_differences(dag: &mut Dag, pairs: &[[Id; 2]], by: Op) -> Option<Statement> {
    let zero = dag.constant_like(pairs.first()?[0], 0);
    (matches!(by, Op::Sub | Op::Xor) && pairs.iter().flatten().all(|&id| dag[id].width == dag[zero].width))
        .then_some(())?;
    let mut any = zero;
    for pair in pairs {
        let difference = dag.op(by, pair);
        any = dag.op(Op::Or, &[any, difference]);
    }
    Some(Statement::equation(any, zero))
}

impl Equation {
    fn terms(&self) -> Vec<Id> {
        match self {
            Equation::Congruent(a, b) => vec![*a, *b],
            Equation::Instance { inputs, .. } => inputs.iter().map(|&(_, term)| term).collect(),
            Equation::Goal(statement) => statement.roots(),
            Equation::Differences { pairs, .. } => pairs.concat(),
        }
    }
}

impl Rewrite {
    pub(super) fn goals(&self, goal: &Claim) -> Option<Vec<Claim>> {
        let terms = self.equations.iter().flat_map(Equation::terms).chain(self.result.roots());
        let Claim { mut dag, widths, .. } = goal.over(&self.dag, terms)?;
        self.lemmas.iter().all(|lemma| lemma.assumed.is_empty() && lemma.is_well_formed()).then_some(())?;
        let mut goals = self.lemmas.clone();
        let mut classes = Classes::default();
        for equation in &self.equations {
            match equation {
                &Equation::Congruent(a, b) => {
                    classes.are_congruent(&dag, a, b).then_some(())?;
                    classes.join([a, b]);
                }
                Equation::Instance { lemma, inputs } => {
                    classes.join(instantiate(self.lemmas.get(*lemma)?, inputs, &mut dag)?);
                }
                Equation::Goal(statement @ Statement { assumed, left, right }) => {
                    (classes.are_assumed(goal, assumed) && dag[*left].width == dag[*right].width).then_some(())?;
                    goals.push(Claim::of(&dag, &widths, statement));
                    classes.join([*left, *right]);
                }
                Equation::Differences { pairs, by } => {
                    let statement = all_differences(&mut dag, pairs, *by)?;
                    goals.push(Claim::of(&dag, &widths, &statement));
                    pairs.iter().for_each(|&pair| classes.join(pair));
                }
            }
        }
        let Statement { assumed, left, right } = &self.result;
        let are_sides = |a: Id, b: Id| classes.are_equal(a, goal.left) && classes.are_equal(b, goal.right);
        (classes.are_assumed(goal, assumed) && (are_sides(*left, *right) || are_sides(*right, *left))).then_some(())?;
        goals.push(Claim::of(&dag, &widths, &self.result));
        Some(goals)
    }
}
