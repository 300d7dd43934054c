//! What is asked of the function that is sought, and the points at which that is known.

use super::space::substituted;
use crate::ir::random::Sampler;
use crate::ir::{BATCH_SIZE, Dag, Evaluator, Id, IdSet, Node, Op, Width};
use crate::prove::Claim;
use rustc_hash::FxHashSet;

/// How many inputs are drawn before any counterexample is known.
const SAMPLES: usize = 96;

/// Arguments, and what the function must give for them: the bits of `value` that are in `mask`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Point {
    pub inputs: Vec<u64>,
    pub value: u64,
    pub mask: u64,
}

impl Point {
    pub(super) fn arguments(&self) -> Vec<u128> {
        self.inputs.iter().map(|&input| input.into()).collect()
    }

    pub(super) fn is_met(&self, value: u64) -> bool {
        value & self.mask == self.value
    }

    /// How much its values look like random words, which tell terms apart best.
    pub(super) fn richness(&self) -> u32 {
        let changes = |value: u64| (value ^ value >> 1).count_ones();
        let is_plain_copy = self.inputs.contains(&self.value);
        let of_inputs = self.inputs.iter().map(|&input| changes(input).min(12)).sum::<u32>();
        if is_plain_copy { 0 } else { 4 * changes(self.value).min(12) + of_inputs }
    }
}

/// Where the guards hold, one call must give a term that has no call in it.
struct Clause {
    guards: Vec<Id>,
    call: usize,
    value: Id,
    mask: u128,
}

/// Conditions on a function, for all values of some variables. The inputs of `dag` are those variables, and after them the
/// result of each call of the function.
pub(crate) struct Spec {
    dag: Dag,
    variables: Vec<Width>,
    /// The arguments of each, in which there is no call.
    calls: Vec<Vec<Id>>,
    assumed: Vec<Id>,
    constraints: Vec<Id>,
    /// `None` if the constraints only relate the results, and do not say what each is.
    clauses: Option<Vec<Clause>>,
    /// The values of the variables that have been tried, the counterexamples last.
    samples: Vec<Vec<u128>>,
    pub(super) points: Vec<Point>,
    known: FxHashSet<Point>,
}

impl Spec {
    pub fn new(dag: Dag, variables: Vec<Width>, calls: Vec<Vec<Id>>, assumed: Vec<Id>, constraints: Vec<Id>) -> Spec {
        let (samples, points, known) = Default::default();
        let mut spec = Spec { dag, variables, calls, assumed, constraints, clauses: None, samples, points, known };
        spec.clauses = spec.as_clauses();
        spec.draw_samples();
        spec
    }

    /// That a function is `root` wherever the `care` conditions hold.
    pub fn of_term(dag: &Dag, widths: &[Width], care: &[Id], root: Id) -> Spec {
        let mut own = dag.sibling();
        let copies = dag.copy(&[care, &[root]].concat(), &mut own, |own, _, node| own.add(node));
        let arguments = widths.iter().enumerate().map(|(at, &width)| own.input(width, at)).collect();
        let call = own.input(dag[root].width, widths.len());
        let constraint = own.op(Op::Eq, &[call, copies[&root]]);
        Spec::new(own, widths.to_vec(), vec![arguments], care.iter().map(|id| copies[id]).collect(), vec![constraint])
    }

    /// That a function has these values, and any others elsewhere.
    pub fn of_points(widths: &[Width], width: Width, points: &[Point]) -> Spec {
        let (mut dag, mut calls, mut constraints) = (Dag::default(), Vec::new(), Vec::new());
        for (number, point) in points.iter().enumerate() {
            calls.push(
                widths.iter().zip(&point.inputs).map(|(&width, &value)| dag.constant(width, value.into())).collect(),
            );
            let call = dag.input(width, number);
            let masked = dag.op_constant(Op::And, call, point.mask.into());
            constraints.push(dag.op_constant(Op::Eq, masked, point.value.into()));
        }
        Spec::new(dag, Vec::new(), calls, Vec::new(), constraints)
    }

    fn call_at(&self, id: Id) -> Option<usize> {
        let node = &self.dag[id];
        (node.imm as usize).checked_sub(self.variables.len()).filter(|_| node.op == Op::Input)
    }

    fn as_clauses(&mut self) -> Option<Vec<Clause>> {
        let mut has_call = IdSet::default();
        for id in self.dag.ids() {
            if self.call_at(id).is_some() || self.dag[id].args().iter().any(|arg| has_call.contains(arg)) {
                has_call.insert(id);
            }
        }
        if self.assumed.iter().any(|id| has_call.contains(id)) {
            return None;
        }
        let mut clauses = Vec::new();
        let mut pending: Vec<(Id, Vec<Id>)> = self.constraints.iter().rev().map(|&id| (id, Vec::new())).collect();
        while let Some((id, guards)) = pending.pop() {
            let Node { op, operands: [a, b, c], .. } = self.dag[id];
            let under = |guard: Id| [&guards[..], &[guard]].concat();
            let [open, plain] = if has_call.contains(&a) { [a, b] } else { [b, a] };
            match op {
                _ if !has_call.contains(&id) => {}
                Op::And if pending.len() + clauses.len() < 64 * self.calls.len() => {
                    pending.extend([(a, guards.clone()), (b, guards)]);
                }
                Op::Input => clauses.push(self.clause(guards, id, None)?),
                Op::Select if !has_call.contains(&a) => pending.extend([(b, under(a)), (c, under(self.dag.not(a)))]),
                _ if has_call.contains(&plain) => return None,
                Op::Or => pending.push((open, under(self.dag.not(plain)))),
                Op::Eq => clauses.push(self.clause(guards, open, Some(plain))?),
                Op::Xor => {
                    let value = self.dag.not(plain);
                    clauses.push(self.clause(guards, open, Some(value))?);
                }
                _ => return None,
            }
        }
        Some(clauses)
    }

    /// That `side`, which is a call or some bits of one, is `value`, or by default true.
    fn clause(&mut self, guards: Vec<Id>, side: Id, value: Option<Id>) -> Option<Clause> {
        let Node { op, width, operands: [call, mask, _], .. } = self.dag[side];
        let (call, mask) = if op == Op::And { (call, self.dag[mask].constant()?) } else { (side, width.mask()) };
        Some(Clause { guards, call: self.call_at(call)?, value: value.unwrap_or_else(|| self.dag.truth(true)), mask })
    }

    /// Random words, corners, and for each variable pairs that differ in it alone.
    fn draw_samples(&mut self) {
        let mut sampler = Sampler::new(&self.dag, self.variables.clone());
        let mut rng = fastrand::Rng::with_seed(1);
        for number in 0..if self.variables.is_empty() { 1 } else { SAMPLES } {
            let uniform = self.variables.iter().map(|width| rng.u128(..) & width.mask()).collect();
            let sample = if number % 8 == 0 { uniform } else { sampler.draw() };
            let neighbour = sampler.mutate(&sample);
            self.learn(sample);
            self.learn(neighbour);
        }
        for sample in
            rising_samples(&self.variables.clone(), 3).take(if self.variables.is_empty() { 0 } else { SAMPLES })
        {
            self.learn(sample);
        }
    }

    /// The value of every node, where the calls give `results`.
    fn values(&self, sample: &[u128], results: impl Iterator<Item = u64>) -> Vec<u128> {
        let mut inputs: Vec<u128> = sample.iter().copied().chain(results.map(u128::from)).collect();
        inputs.resize(self.variables.len() + self.calls.len(), 0);
        self.dag.evaluate(&inputs)
    }

    /// Adds the points that some values of the variables give.
    pub(super) fn learn(&mut self, sample: Vec<u128>) {
        let values = self.values(&sample, std::iter::empty());
        let hold = |conditions: &[Id]| conditions.iter().all(|id| values[id.index()] == 1);
        let point = |call: usize, value: u128, mask: u128| {
            let inputs = self.calls[call].iter().map(|id| values[id.index()] as u64).collect();
            Point { inputs, value: (value & mask) as u64, mask: mask as u64 }
        };
        match &self.clauses {
            None => self.points.extend((0..self.calls.len()).map(|call| point(call, 0, 0))),
            Some(clauses) => {
                let clauses = clauses.iter().filter(|clause| hold(&self.assumed) && hold(&clause.guards));
                let points = clauses.map(|clause| point(clause.call, values[clause.value.index()], clause.mask));
                self.points.extend(points.filter(|point| self.known.insert(point.clone())));
            }
        }
        self.samples.push(sample);
    }

    /// Whether the points say what the function gives. If not, each sample has one point for each call, with an empty mask.
    pub(super) fn is_functional(&self) -> bool {
        self.clauses.is_some()
    }

    pub(super) fn call_count(&self) -> usize {
        self.calls.len()
    }

    /// Whether the constraints hold on the last samples, given the results at their points.
    pub(super) fn holds_on_last(&self, results: &[u64]) -> bool {
        results.rchunks(self.calls.len()).zip(self.samples.iter().rev()).all(|(results, sample)| {
            let values = self.values(sample, results.iter().copied());
            let hold = |conditions: &[Id]| conditions.iter().all(|id| values[id.index()] == 1);
            !hold(&self.assumed) || hold(&self.constraints)
        })
    }

    /// Two points that want different results for the same arguments.
    pub(super) fn is_contradictory(&self) -> bool {
        let mut points: Vec<&Point> = self.points.iter().collect();
        points.sort_by_key(|point| &point.inputs);
        let differ = |a: &Point, b: &Point| a.inputs == b.inputs && (a.value ^ b.value) & a.mask & b.mask != 0;
        points.windows(2).any(|pair| differ(pair[0], pair[1]))
    }

    /// The claim that a function, whose inputs are its parameters, meets every constraint.
    pub(super) fn claim(&self, body: &Dag, root: Id) -> Claim {
        let mut dag = self.dag.clone();
        let results: Vec<Id> =
            self.calls.iter().map(|arguments| substituted(body, root, &mut dag, arguments)).collect();
        let roots = [&self.assumed[..], &self.constraints].concat();
        let new =
            dag.rebuild(&roots, |dag, id, node| self.call_at(id).map_or_else(|| dag.add(node), |call| results[call]));
        let assumed: Vec<Id> = self.assumed.iter().map(|id| new[id]).collect();
        let constraints: Vec<Id> = self.constraints.iter().map(|id| new[id]).collect();
        if let [only] = constraints[..]
            && let Node { op: Op::Eq, operands: [left, right, _], .. } = dag[only]
        {
            return Claim::new(&dag, &self.variables, &assumed, left, right);
        }
        let all = conjunction(&mut dag, &constraints);
        Claim::that(&mut dag, &self.variables, &assumed, all, true)
    }

    /// The term that the function must be, over its parameters, if one constraint gives that.
    pub fn reference(&self) -> Option<(Dag, Id)> {
        let [Clause { call, value, .. }] = self.clauses.as_deref()? else { return None };
        let mut dag = self.dag.sibling();
        let mut is_closed = true;
        let copies = self.dag.copy(&[*value], &mut dag, |dag, id, node| {
            let parameter = self.calls[*call].iter().position(|&argument| argument == id);
            is_closed &= parameter.is_some() || node.op != Op::Input;
            match parameter.filter(|_| node.op == Op::Input) {
                Some(number) => dag.input(node.width, number),
                None => dag.fold(node),
            }
        });
        is_closed.then(|| (dag, copies[value]))
    }
}

/// Values for some variables, with no bits at first and at last with `most_bits`. Small values say most about a term's constants,
/// since little of them is lost to overflow.
pub(super) fn rising_samples(widths: &[Width], most_bits: u32) -> impl Iterator<Item = Vec<u128>> {
    const PER_LENGTH: usize = 12;
    let mut rng = fastrand::Rng::with_seed(1);
    let most_bits = widths.iter().map(|width| width.bits()).max().unwrap_or(0).min(most_bits);
    (0..=most_bits).flat_map(|bits| [bits; PER_LENGTH]).map(move |bits| {
        widths.iter().map(|width| rng.u128(..).checked_shr(128 - bits).unwrap_or(0) & width.mask()).collect()
    })
}

/// As a balanced tree, since there may be thousands.
pub(crate) fn conjunction(dag: &mut Dag, conditions: &[Id]) -> Id {
    match conditions {
        [] => dag.truth(true),
        [only] => *only,
        _ => {
            let (first, second) = conditions.split_at(conditions.len() / 2);
            let halves = [conjunction(dag, first), conjunction(dag, second)];
            dag.op(Op::And, &halves)
        }
    }
}

/// The place of a point at which a term is wrong.
pub(crate) fn failing_point(points: &[Point], dag: &Dag, root: Id) -> Option<usize> {
    let mut evaluator = Evaluator::<u64>::new(dag, &[root]);
    points.chunks(BATCH_SIZE).enumerate().find_map(|(number, batch)| {
        evaluator.run(|input| std::array::from_fn(|lane| batch.get(lane).map_or(0, |point| point.inputs[input])));
        let lane = batch.iter().zip(evaluator.value(root)).position(|(point, &value)| !point.is_met(value))?;
        Some(number * BATCH_SIZE + lane)
    })
}

/// Whether no shift is oversized and no divisor is zero at these points.
pub(super) fn is_defined(points: &[Point], dag: &Dag) -> bool {
    points.iter().all(|point| {
        let values = dag.evaluate(&point.arguments());
        dag.nodes().iter().all(|node| {
            let second = values[node.operands[1].index()];
            !(node.op.is_shift() && second >= node.width.value() || node.op.is_division() && second == 0)
        })
    })
}
