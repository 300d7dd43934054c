//! Rules from nothing: small terms that agree on samples, proved, and kept only if the rules so far do not join them.
//!
//! Only the first term of each behaviour is built on, so the terms grow by behaviours and not by ways to write them.
//! The built-in rules take no part.

use super::print::Types;
use super::samples::Samples;
use super::sketch::{Role, Sketch};
use super::widths::proved;
use super::words;
use crate::engine::rules::{Rule, RuleSet};
use crate::engine::saturate::{Graph, Limits};
use crate::ir::random::Sampler;
use crate::ir::{Id, Op, Width, lane};
use rustc_hash::FxHashMap;

const WIDTH: Width = Width::of(8);
const SAMPLES: usize = 512;
/// A rule that fails at this width holds at the smaller ones by coincidence.
const WIDER: Width = Width::of(16);
/// How far the rules so far are run on each side of an equation.
const LIMITS: Limits = Limits { rounds: 4, nodes: 200 };

#[derive(Clone)]
struct Term {
    id: Id,
    /// On each sample.
    values: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Equation {
    lhs: Id,
    rhs: Id,
    guard: Option<Id>,
}

struct Enumerator {
    sketch: Sketch,
    /// The terms that were the first of their behaviour, by their number of operators.
    by_size: Vec<Vec<Term>>,
    first_with_values: FxHashMap<Vec<u8>, Id>,
    rules: Vec<Rule>,
    /// What each of the rules says.
    equations: Vec<Equation>,
    set: RuleSet,
}

impl Enumerator {
    fn is_derived(&mut self, equation: Equation) -> bool {
        let Equation { lhs, rhs, guard } = equation;
        let dag = &mut self.sketch.dag;
        let mut graph = Graph::new(dag, Op::ALL.iter().copied().collect(), false);
        if let Some(guard) = guard {
            graph.assume(dag, guard);
        }
        // Twice each, since what one side adds to the graph may let a rule fire on the other.
        for side in [lhs, rhs, lhs, rhs] {
            graph.saturate(dag, side, &self.set, LIMITS, &mut []);
        }
        graph.are_equal(dag, lhs, rhs)
    }

    /// Drops each rule that the others derive, the latest first.
    fn thin_out(&mut self) {
        for at in (0..self.rules.len()).rev() {
            let rule = self.rules.remove(at);
            self.set = RuleSet::alone(self.rules.clone());
            if self.is_derived(self.equations[at]) {
                self.equations.remove(at);
            } else {
                self.rules.insert(at, rule);
            }
        }
    }

    /// Keeps an equation if it is new and true.
    fn offer(&mut self, equation: Equation) {
        let Equation { lhs, rhs, guard } = equation;
        let dag = &self.sketch.dag;
        let left = dag.cone(&[lhs]);
        let used = dag.cone(&[&[rhs], guard.as_slice()].concat());
        let has_unbound_variable = used.iter().any(|id| dag[*id].op == Op::Input && !left.contains(id));
        if has_unbound_variable || self.is_derived(equation) {
            return;
        }
        self.sketch.lhs = lhs;
        self.sketch.rhs = rhs;
        self.sketch.conditions = guard.into_iter().collect();
        let Some(rule) = self.sketch.rule(Types::Tied).and_then(|rule| proved(rule, WIDTH)) else { return };
        if rule.widths.as_ref().is_none_or(|widths| widths.contains(&WIDER)) {
            self.rules.push(rule);
            self.equations.push(equation);
            self.set = RuleSet::alone(self.rules.clone());
        }
    }

    /// Builds a term, and returns it if its behaviour is new. An operator with one operand ignores `b`.
    fn combine(&mut self, op: Op, a: &Term, b: &Term) -> Option<Term> {
        let dag = &mut self.sketch.dag;
        let operands = &[a.id, b.id][..op.arity()];
        let is_constant = operands.iter().all(|&operand| dag[operand].op == Op::Const);
        let is_commuted_twin = op.is_commutative() && a.id < b.id && dag[b.id].op.arity() > 0;
        if is_constant || is_commuted_twin {
            return None;
        }
        let apply = |(&a, &b): (&u8, &u8)| lane::binary(op, WIDTH, a.into(), b.into()) as u8;
        let values: Vec<u8> = a.values.iter().zip(&b.values).map(apply).collect();
        let id = dag.op(op, operands);
        if let Some(&first) = self.first_with_values.get(&values) {
            self.offer(Equation { lhs: id, rhs: first, guard: None });
            return None;
        }
        self.first_with_values.insert(values.clone(), id);
        Some(Term { id, values })
    }

    /// Adds the terms with one more operator.
    fn grow(&mut self, ops: &[Op]) {
        let smaller = std::mem::take(&mut self.by_size);
        let largest = smaller.len() - 1;
        let mut layer = Vec::new();
        for &op in ops {
            if op.arity() == 1 {
                layer.extend(smaller[largest].iter().rev().filter_map(|a| self.combine(op, a, a)));
                continue;
            }
            for left_size in (0..=largest).rev() {
                for a in smaller[left_size].iter().rev() {
                    layer.extend(smaller[largest - left_size].iter().rev().filter_map(|b| self.combine(op, a, b)));
                }
            }
        }
        self.by_size = smaller;
        self.by_size.push(layer);
    }

    /// Offers the pairs of `terms` that differ, but agree wherever `guard` holds.
    fn pair_under(&mut self, guard: &Term, terms: &[Term]) {
        let mut first_with_values: FxHashMap<Vec<u8>, Id> = FxHashMap::default();
        for term in terms {
            let inside = (0..SAMPLES).filter(|&at| guard.values[at] == 1).map(|at| term.values[at]).collect();
            let first = *first_with_values.entry(inside).or_insert(term.id);
            if first != term.id {
                self.offer(Equation { lhs: term.id, rhs: first, guard: Some(guard.id) });
            }
        }
    }
}

/// `ops` take and give values of one width, and `size` is the most operators in a term.
pub(crate) fn enumerate(ops: &[Op], size: usize) -> Vec<Rule> {
    let mut ops = ops.to_vec();
    ops.sort_unstable();
    ops.dedup();

    let mut sketch = Sketch { widths: vec![WIDTH], ..Sketch::default() };
    let [x, y, z] = std::array::from_fn(|_| sketch.fresh(WIDTH, Role::Variable));
    let dag = &mut sketch.dag;
    let common_bits = dag.op(Op::And, &[x, y]);
    let low_bit = dag.op_constant(Op::And, x, 1);
    let ones = dag.constant(WIDTH, u128::MAX);
    let guards = [
        words::disjoint(dag, x, y),
        dag.op(Op::Eq, &[common_bits, x]),
        words::nonneg(dag, x),
        dag.op_constant(Op::Eq, low_bit, 0),
    ];
    let mut sampler = Sampler::new(dag, vec![WIDTH; 3]);
    let leaves = [dag.constant(WIDTH, 0), dag.constant(WIDTH, 1), ones, x, y, z];
    let samples = Samples::draw(dag, &mut sampler, SAMPLES);
    let sampled = |id: Id| Term { id, values: samples.runs.iter().map(|run| run.value(id) as u8).collect() };

    let leaves = Vec::from(leaves.map(sampled));
    let mut enumerator = Enumerator {
        sketch,
        first_with_values: leaves.iter().map(|leaf| (leaf.values.clone(), leaf.id)).collect(),
        by_size: vec![leaves],
        rules: Vec::new(),
        equations: Vec::new(),
        set: RuleSet::alone(Vec::new()),
    };
    for _ in 0..size {
        enumerator.grow(&ops);
    }
    enumerator.thin_out();
    // Terms that differ may still agree wherever some bits are known. The largest would give too many such rules.
    let small_terms = enumerator.by_size[..size.max(2)].concat();
    for guard in guards {
        enumerator.pair_under(&sampled(guard), &small_terms);
    }
    enumerator.rules
}
