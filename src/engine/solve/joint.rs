//! Several results at once, so that work which they share is paid for once.
//!
//! Each root is first solved as if it owned all that it needs, which lets shared work die. Then each is solved again with
//! the others' terms for free, which lets them share new work. A step is kept if the price of all of them falls.

use super::{Dialect, Region, Solver, StepText};
use crate::ir::{Id, IdMap, IdSet, Op, Program};

/// What there is to say of the search, besides its result.
#[derive(Default)]
pub(crate) struct JointOutcome {
    pub work: u64,
    pub left_unproved: bool,
    pub clock_struck: bool,
    pub steps: Vec<StepText>,
}

struct Joint<'a> {
    solver: &'a Solver,
    dialect: Dialect<'a>,
    /// Its DAG gains the nodes of every solution.
    program: Program,
    free: &'a [Id],
    /// For one root.
    work: u64,
    outcome: &'a mut JointOutcome,
}

impl Joint<'_> {
    fn price(&self, roots: &[Id]) -> u32 {
        self.dialect.target.price_of_all(&self.program.dag, roots, &self.free.iter().copied().collect()).value
    }

    /// The operations that `roots` take.
    fn operations(&self, roots: &[Id]) -> Vec<Id> {
        let dag = &self.program.dag;
        let mut cone = dag.cone_until(roots, |id| self.free.contains(&id));
        cone.retain(|&id| dag[id].op.arity() > 0 && !self.free.contains(&id));
        cone
    }

    /// The cheapest term that is found for `root`, given that `others` are computed anyway.
    fn solve(&mut self, root: Id, others: &[Id]) -> Id {
        let mut free = [self.free, &self.operations(others)].concat();
        free.sort_unstable();
        let counted =
            self.dialect.target.price(&self.program.dag, root, &free.iter().copied().collect::<IdSet>()).value;
        let region = Region { program: Program { roots: vec![root], ..self.program.clone() }, free, counted };
        let outcome = self.solver.solve_within(&region, self.dialect, self.work);
        self.outcome.work += outcome.work;
        self.outcome.left_unproved |= outcome.left_unproved;
        self.outcome.clock_struck |= outcome.clock_struck;
        let Some(solution) = &outcome.solution else { return root };
        self.program.dag = solution.program(&region).dag;
        self.outcome.steps.extend(solution.steps.iter().cloned());
        solution.root
    }

    /// The roots with one freeze of each value, where their solutions had one each.
    fn with_shared_freezes(&mut self, roots: &[Id]) -> Vec<Id> {
        let mut freezes = IdMap::default();
        let free = self.free;
        let new = self.program.dag.rebuild(roots, |dag, id, node| match node.op {
            _ if free.contains(&id) => id,
            Op::Freeze => *freezes.entry(node.operands[0]).or_insert_with(|| dag.add(node)),
            _ => dag.add(node),
        });
        roots.iter().map(|root| new[root]).collect()
    }

    fn share_work(&mut self, mut roots: Vec<Id>) -> Vec<Id> {
        for at in 0..roots.len() {
            let mut others = roots.clone();
            others.remove(at);
            if self.operations(&others).is_empty() {
                continue;
            }
            let mut changed = roots.clone();
            changed[at] = self.solve(roots[at], &others);
            if self.price(&changed) < self.price(&roots) {
                roots = changed;
            }
        }
        roots
    }
}

impl Solver {
    /// The program with the cheapest roots that are found with so much work. `free` are the nodes that exist anyway.
    pub(crate) fn solve_jointly(
        &self,
        program: &Program,
        free: &[Id],
        dialect: Dialect,
        work: u64,
        outcome: &mut JointOutcome,
    ) -> Program {
        let work = super::share(work, program.roots.len());
        let mut joint = Joint { solver: self, dialect, program: program.clone(), free, work, outcome };
        let apart: Vec<Id> = program.roots.iter().map(|&root| joint.solve(root, &[])).collect();
        let apart = joint.with_shared_freezes(&apart);
        let mut best = joint.share_work(apart.clone());
        if apart != program.roots && joint.price(&best) >= joint.price(&program.roots) {
            best = joint.share_work(program.roots.clone());
        }
        Program { roots: best, ..joint.program }
    }
}
