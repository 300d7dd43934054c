//! Tests of one value against constants, as sets of intervals.
//!
//! A comparison with a constant says that its operand lies in an interval. If that operand is a monotone function of
//! another value, such as a sum, a shift, a quotient or a minimum with a constant, then so does that value. Logic on
//! tests of one value is logic on their sets. Wherever a set is one interval, which may wrap round, one comparison
//! tests it.

use super::Workspace;
use crate::ir::{Dag, Flags, Id, IdMap, Interval, Node, Op, Width};

/// The most values that one test is followed down to.
const MAX_DEPTH: usize = 6;

/// Consecutive values on which a test has one outcome.
#[derive(Clone, Copy)]
struct Run {
    first: u128,
    last: u128,
    holds: bool,
}

/// A test as a function of one value. The runs are in order, and leave out values that cannot occur.
#[derive(Clone)]
struct Set {
    value: Id,
    runs: Vec<Run>,
}

impl Set {
    fn new(value: Id, pieces: impl IntoIterator<Item = Run>) -> Set {
        let mut runs: Vec<Run> = Vec::new();
        for piece in pieces {
            match runs.last_mut() {
                Some(run) if run.holds == piece.holds && run.last + 1 == piece.first => run.last = piece.last,
                _ => runs.push(piece),
            }
        }
        Set { value, runs }
    }

    fn combined(&self, op: Op, other: &Set) -> Set {
        let both = |a: &Run, b: &Run| {
            let holds = crate::ir::lane::binary(op, Width::BOOL, a.holds.into(), b.holds.into()) == 1;
            Some(Run { first: a.first.max(b.first), last: a.last.min(b.last), holds })
                .filter(|run| run.first <= run.last)
        };
        Set::new(self.value, self.runs.iter().flat_map(|a| other.runs.iter().filter_map(move |b| both(a, b))))
    }

    fn is(&self, interval: Interval, width: Width) -> bool {
        let outside = Interval::until(width, interval.high.wrapping_add(1) & width.mask(), interval.low);
        self.runs.iter().all(|run| {
            let side = if run.holds { interval } else { outside };
            let offset = |value: u128| value.wrapping_sub(side.low) & width.mask();
            offset(run.first) <= offset(run.last) && side.contains(width, run.last)
        })
    }

    /// The simplest comparison that is this test, if the set is one interval.
    fn test(&self, dag: &mut Dag) -> Option<Id> {
        let width = dag[self.value].width;
        let next = |at: usize| self.runs[(at + 1) % self.runs.len()];
        let changes: Vec<usize> = (0..self.runs.len()).filter(|&at| self.runs[at].holds != next(at).holds).collect();
        let (start, end) = match changes[..] {
            [] => return Some(dag.truth(self.runs.first()?.holds)),
            [a, b] if self.runs[a].holds => (b, a),
            [a, b] => (a, b),
            _ => return None,
        };
        let [low, high] = [next(start).first, self.runs[end].last];
        let [before, after] = [self.runs[start].last, next(end).first];
        let fits = |low: u128, high: u128| self.is(Interval { low, high }, width);
        if low == high {
            return Some(dag.fold_constant(Op::Eq, self.value, low));
        }
        if before == after {
            return Some(dag.fold_constant(Op::Ne, self.value, before));
        }
        for (less, least) in [(Op::Ult, 0), (Op::Slt, width.sign_bit())] {
            let greatest = least.wrapping_sub(1) & width.mask();
            if high != greatest && fits(least, high) {
                return Some(dag.fold_constant(less, self.value, high.wrapping_add(1)));
            }
            if low != least && fits(low, greatest) {
                let bound = dag.constant(width, low.wrapping_sub(1));
                return Some(dag.fold_op(less, &[bound, self.value]));
            }
        }
        let offset = dag.fold_constant(Op::Add, self.value, low.wrapping_neg());
        Some(dag.fold_constant(Op::Ult, offset, high.wrapping_sub(low).wrapping_add(1)))
    }
}

/// An operation whose operands are all constants but one.
struct Step {
    node: Node,
    /// The position of that one.
    position: usize,
    constant: u128,
}

impl Step {
    fn of(dag: &Dag, id: Id) -> Option<Step> {
        let node = dag[id];
        let (position, constant) = match *node.args() {
            [_] if node.op.is_pure() => (0, 0),
            [a, b] => dag[b].constant().map(|value| (0, value)).or(dag[a].constant().map(|value| (1, value)))?,
            _ => return None,
        };
        Some(Step { node, position, constant })
    }

    fn at(&self, dag: &Dag, value: u128) -> u128 {
        let mut operands = [self.constant; 3];
        operands[self.position] = value;
        dag.apply(&self.node, operands)
    }

    /// Whether the result rises or falls with the operand, among its negative values or among the others. The result may
    /// wrap round, but not as far as its start. `None` if it does neither.
    fn rises(&self, width: Width, is_negative: bool) -> Option<bool> {
        let is_mask = |bits: u128| bits & bits.wrapping_add(1) == 0;
        let unsigned = self.constant & !width.sign_bit();
        match (self.node.op, self.position) {
            (Op::Add | Op::UAddSat | Op::SAddSat | Op::ZExt | Op::SExt | Op::Trunc, _) => Some(true),
            (Op::UMin | Op::UMax | Op::SMin | Op::SMax, _) => Some(true),
            (Op::Sub | Op::USubSat | Op::SSubSat | Op::UDiv | Op::LShr, position) => Some(position == 0),
            (Op::AShr | Op::Shl, 0) => Some(true),
            (Op::AShr, _) => Some(unsigned != self.constant),
            (Op::SDiv | Op::Mul, 0) if self.constant != 0 => Some(unsigned == self.constant),
            (Op::Xor, _) if unsigned == 0 || unsigned == width.sign_bit() - 1 => Some(unsigned == 0),
            (Op::And, _) if is_mask(!self.constant & (width.sign_bit() - 1)) => Some(true),
            (Op::Or, _) if is_mask(unsigned) => Some(true),
            (Op::Abs, _) => Some(!is_negative),
            (Op::Ctlz, _) => Some(false),
            _ => None,
        }
    }
}

/// The least value of `range` for which a test that goes from false to true holds.
fn first_where(range: Interval, holds: impl Fn(u128) -> bool) -> Option<u128> {
    let Interval { mut low, mut high } = range;
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    holds(low).then_some(low)
}

/// The values that `id` may have, as its non-negative ones and its negative ones.
fn halves(work: &mut Workspace, id: Id) -> [Interval; 2] {
    let facts = work.graph.facts(&work.dag, id);
    let sign = facts.width().sign_bit();
    let [least, greatest] = [facts.unsigned.min.value, facts.unsigned.max.value];
    let [lowest, highest] = [facts.signed.min.value, facts.signed.max.value];
    [
        Interval { low: least, high: greatest.min(highest).min(sign - 1) },
        Interval { low: least.max(lowest).max(sign), high: greatest },
    ]
}

/// The halves, less the operands on which the operation would break a flag that it is known to keep. `None` if it can lose
/// high bits, and so wrap round any number of times.
fn domain(work: &mut Workspace, id: Id, step: &Step) -> Option<[Interval; 2]> {
    let operand = step.node.operands[step.position];
    let width = work.dag[operand].width;
    let mut halves = halves(work, operand);
    let mut loses_bits = matches!(step.node.op, Op::Shl | Op::Mul | Op::Trunc);
    for flag in [Flags::NUW, Flags::NSW].into_iter().filter(|&flag| step.node.op.allowed_flags().has(flag)) {
        let is_kept = work.dag.keeps(id, flag);
        let is_negative_factor = step.node.op == Op::Mul && flag == Flags::NUW && width.signed(step.constant) < 0;
        if is_negative_factor || !work.graph.knows(&work.dag, is_kept) {
            continue;
        }
        loses_bits = false;
        let keeps = |value: u128| value_of(&work.dag, is_kept, operand, value) == 1;
        // Each flag is kept on one end of each half, if at all.
        for half in halves.iter_mut().filter(|half| half.low <= half.high) {
            let starts_kept = keeps(half.low);
            match first_where(*half, |value| keeps(value) != starts_kept) {
                Some(change) if starts_kept => half.high = change - 1,
                Some(change) => half.low = change,
                None if starts_kept => {}
                None => *half = Interval { low: 1, high: 0 },
            }
        }
    }
    (!loses_bits).then_some(halves)
}

/// The value of a small term that depends on the inputs only through `leaf`.
fn value_of(dag: &Dag, term: Id, leaf: Id, value: u128) -> u128 {
    if term == leaf {
        value
    } else {
        dag.apply(&dag[term], dag[term].map(|arg| value_of(dag, arg, leaf, value)).operands)
    }
}

/// The runs of `range` that `starts` cuts it into. Those for which `outcome` has no answer are left out.
fn cut(range: Interval, mut starts: Vec<u128>, outcome: impl Fn(u128) -> Option<bool>) -> Vec<Run> {
    starts.push(range.low);
    starts.retain(|start| (range.low..=range.high).contains(start));
    starts.sort_unstable();
    starts.dedup();
    let lasts = starts.iter().skip(1).map(|start| start - 1).chain([range.high]);
    starts.iter().zip(lasts).filter_map(|(&first, last)| Some(Run { first, last, holds: outcome(first)? })).collect()
}

/// The same test, as a function of the operand of its value.
fn pulled_back(work: &mut Workspace, set: &Set) -> Option<Set> {
    let step = Step::of(&work.dag, set.value)?;
    let operand = step.node.operands[step.position];
    let directions = [false, true].map(|is_negative| step.rises(work.dag[operand].width, is_negative));
    let directions = [directions[0]?, directions[1]?];
    let halves = domain(work, set.value, &step)?;
    let (dag, mask) = (&work.dag, step.node.width.mask());
    let mut runs = Vec::new();
    for (half, rises) in halves.into_iter().zip(directions).filter(|(half, _)| half.low <= half.high) {
        let origin = step.at(dag, half.low);
        let distance =
            |result: u128| if rises { result.wrapping_sub(origin) } else { origin.wrapping_sub(result) } & mask;
        let reaching = |result: u128| first_where(half, |value| distance(step.at(dag, value)) >= distance(result));
        let edges = |run: &Run| {
            if rises { [run.first, run.last.wrapping_add(1)] } else { [run.last, run.first.wrapping_sub(1)] }
        };
        let outcome = |value: u128| {
            let result = step.at(dag, value);
            set.runs.iter().find(|run| (run.first..=run.last).contains(&result)).map(|run| run.holds)
        };
        runs.extend(cut(half, set.runs.iter().flat_map(edges).filter_map(reaching).collect(), outcome));
    }
    Some(Set::new(operand, runs))
}

/// A comparison with a constant, as a function of its other operand and of each value that this is monotone in.
fn sets_of_comparison(work: &mut Workspace, id: Id) -> Vec<Set> {
    let Some(step) = Step::of(&work.dag, id) else { return Vec::new() };
    let operand = step.node.operands[step.position];
    let starts = vec![step.constant, step.constant.wrapping_add(1)];
    let runs =
        halves(work, operand).map(|half| cut(half, starts.clone(), |value| Some(step.at(&work.dag, value) == 1)));
    let first = Set::new(operand, runs.concat());
    std::iter::successors(Some(first), |set| pulled_back(work, set)).take(MAX_DEPTH).collect()
}

/// Adds the single comparison for each test that is one. Says whether the graph changed.
pub(super) fn merge_tests(work: &mut Workspace, root: Id) -> bool {
    let mut sets: IdMap<Vec<Set>> = IdMap::default();
    let mut changed = false;
    for id in work.cone(root) {
        let Node { op, width, operands: [a, b, _], .. } = work.dag[id];
        let found = if op.is_comparison() {
            sets_of_comparison(work, id)
        } else if op.is_bitwise()
            && width == Width::BOOL
            && let Some(left) = sets.get(&a)
        {
            let with_right = |set: &Set| {
                if work.dag.complemented(id).is_some() {
                    return Some(Set::new(set.value, set.runs.iter().map(|run| Run { holds: !run.holds, ..*run })));
                }
                sets.get(&b)?.iter().find(|other| other.value == set.value).map(|other| set.combined(op, other))
            };
            left.iter().filter_map(with_right).collect()
        } else {
            continue;
        };
        for set in &found {
            let Some(test) = set.test(&mut work.dag) else { continue };
            changed |= work.graph.equate(&work.dag, [id, test], "intervals", || "it holds on one interval".to_owned());
        }
        sets.insert(id, found);
    }
    changed
}
