//! Rules from nothing: small terms that agree on samples, proved, and kept only if the rules so far do not join them.
//!
//! Only the first term of each behaviour is built on, so the terms grow by behaviours and not by spellings. The built-in
//! rules take no part.

use super::generalize::proved;
use super::sketch::{Role, Sketch};
use crate::ir::random::Sampler;
use crate::ir::{Id, Op, Width, lane};
use crate::rules::json::Sighting;
use crate::rules::{Rule, RuleSet};
use crate::saturate::{Graph, Limits};
use rustc_hash::FxHashMap;

const WIDTH: Width = Width::of(8);
const SAMPLES: usize = 512;

struct Enumerator {
    sketch: Sketch,
    rules: Vec<Rule>,
    /// The sides and the guard of each.
    claims: Vec<([Id; 2], Option<Id>)>,
    set: RuleSet,
}

impl Enumerator {
    fn is_derived(&mut self, sides: [Id; 2], guard: Option<Id>) -> bool {
        let dag = &mut self.sketch.dag;
        let mut graph = Graph::new(dag, Op::ALL.iter().copied().collect(), false);
        guard.into_iter().for_each(|guard| graph.assume(dag, guard));
        for side in sides.into_iter().cycle().take(4) {
            graph.saturate(dag, side, &self.set, Limits { rounds: 4, nodes: 200 }, &mut []);
        }
        graph.are_equal(dag, sides[0], sides[1])
    }

    /// Drops each rule that the others derive, the latest first.
    fn thin_out(&mut self) {
        for at in (0..self.rules.len()).rev() {
            let (rule, (sides, guard)) = (self.rules.remove(at), self.claims[at]);
            self.set = RuleSet::alone(self.rules.clone());
            if !self.is_derived(sides, guard) {
                self.rules.insert(at, rule);
            }
        }
    }

    /// Keeps `lhs = rhs` if it is news and true.
    fn offer(&mut self, lhs: Id, rhs: Id, guard: Option<Id>) {
        let (dag, left) = (&self.sketch.dag, self.sketch.dag.cone(&[lhs]));
        let used = dag.cone(&[rhs].into_iter().chain(guard).collect::<Vec<_>>());
        if used.iter().any(|id| dag[*id].op == Op::Input && !left.contains(id)) || self.is_derived([lhs, rhs], guard) {
            return;
        }
        (self.sketch.lhs, self.sketch.rhs, self.sketch.conditions) = (lhs, rhs, guard.into_iter().collect());
        let rule = self.sketch.rule(false, false).and_then(|rule| proved(rule, WIDTH));
        // One that holds at a few small widths is a coincidence.
        if let Some(rule) =
            rule.filter(|rule| rule.widths.as_ref().is_none_or(|widths| widths.contains(&Width::of(16))))
        {
            self.rules.push(rule);
            self.claims.push(([lhs, rhs], guard));
            self.set = RuleSet::alone(self.rules.clone());
        }
    }
}

/// `ops` take and give values of one width, and `size` is the most operators in a term.
pub(crate) fn enumerate(ops: &[Op], size: usize) -> Vec<Sighting> {
    let mut sketch = Sketch { widths: vec![WIDTH], ..Sketch::default() };
    let [x, y, z] = [0; 3].map(|_| sketch.fresh(WIDTH, Role::Value));
    let mut ops = ops.to_vec();
    ops.sort_unstable();
    ops.dedup();
    let (dag, mut guards) = (&mut sketch.dag, Vec::new());
    let both = dag.op(Op::And, &[x, y]);
    let (low, ones) = (dag.op_constant(Op::And, x, 1), dag.constant(WIDTH, u128::MAX));
    guards.extend([
        dag.op_constant(Op::Eq, both, 0),
        dag.op(Op::Eq, &[both, x]),
        dag.op(Op::Slt, &[ones, x]),
        dag.op_constant(Op::Eq, low, 0),
    ]);
    let mut sampler = Sampler::new(dag, vec![WIDTH; 3]);
    let samples: Vec<Vec<u128>> = (0..SAMPLES).map(|_| sampler.draw()).collect();
    let leaves = [dag.constant(WIDTH, 0), dag.constant(WIDTH, 1), ones, x, y, z];
    let runs: Vec<Vec<u128>> = samples.iter().map(|sample| dag.evaluate(sample)).collect();
    let column = |id: Id| runs.iter().map(|values| values[id.index()] as u8).collect::<Vec<u8>>();

    let mut enumerator = Enumerator { sketch, rules: Vec::new(), claims: Vec::new(), set: RuleSet::alone(Vec::new()) };
    let mut by_size: Vec<Vec<(Id, Vec<u8>)>> = vec![leaves.map(|id| (id, column(id))).into()];
    let mut firsts: FxHashMap<Vec<u8>, Id> = by_size[0].iter().map(|(id, values)| (values.clone(), *id)).collect();
    for size in 1..=size {
        let mut layer = Vec::new();
        for (&op, left) in ops.iter().flat_map(|op| (0..size).rev().map(move |left| (op, left))) {
            let rights =
                if op.arity() == 1 { &by_size[0][..usize::from(left + 1 == size)] } else { &by_size[size - 1 - left] };
            for (a, b) in by_size[left].iter().rev().flat_map(|a| rights.iter().rev().map(move |b| (a, b))) {
                let dag = &mut enumerator.sketch.dag;
                let args = &[a.0, b.0][..op.arity()];
                if args.iter().all(|&arg| dag[arg].op == Op::Const)
                    || (op.is_commutative() && a.0 < b.0 && dag[b.0].op.arity() > 0)
                {
                    continue;
                }
                let values: Vec<u8> =
                    a.1.iter().zip(&b.1).map(|(&a, &b)| lane::binary(op, WIDTH, a.into(), b.into()) as u8).collect();
                let id = dag.op(op, args);
                match firsts.get(&values) {
                    Some(&first) => enumerator.offer(id, first, None),
                    None => {
                        firsts.insert(values.clone(), id);
                        layer.push((id, values));
                    }
                }
            }
        }
        by_size.push(layer);
    }
    enumerator.thin_out();
    // Terms that differ may still agree wherever some bits are known.
    for guard in guards {
        let (holds, mut firsts) = (column(guard), FxHashMap::default());
        for (id, values) in by_size.iter().take(size.max(2)).flatten() {
            let inside: Vec<u8> =
                values.iter().zip(&holds).filter(|(_, holds)| **holds == 1).map(|(value, _)| *value).collect();
            let first = *firsts.entry(inside).or_insert(*id);
            if first != *id {
                enumerator.offer(*id, first, Some(guard));
            }
        }
    }

    enumerator.rules.into_iter().map(Sighting::from).collect()
}
