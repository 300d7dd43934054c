//! Constants for the holes of a term, or a proof that there are none.
//!
//! Most sketches are hopeless, and known bits and ranges show that at once: a search fixes the holes' bits one by one, and
//! backs out where what is known of some sample's result contradicts it. What that does not settle goes to the prover.

use super::spec::conjunction;
use super::{Point, failing_point};
use crate::engine::analysis::{Bits, Facts, Known, known, ranges_of_bits};
use crate::ir::{Dag, Id, Op, Width};
use crate::prove::{Answer, Budget, Claim, Meter, Prover};

/// The searches that are made before the prover is asked, each with how many partial assignments it tries.
const SEARCHES: [(End, u32); 4] = [(End::Low, 200), (End::High, 400), (End::Low, 3_000), (End::High, 3_000)];
/// The rate at which evaluations of one node on one sample are charged to the meter.
const STEPS_PER_UNIT: u64 = 30;
const SEARCHED_SAMPLES: usize = 12;
const PROVED_SAMPLES: usize = 6;
const MAX_ROUNDS: usize = 40;

/// A term whose inputs are some parameters, and after them the holes.
pub(crate) struct Sketch {
    pub dag: Dag,
    pub root: Id,
    pub parameters: usize,
    pub holes: Vec<Width>,
}

impl Sketch {
    /// The term in another DAG, with terms for its parameters and for its holes.
    fn build(&self, dag: &mut Dag, mut input: impl FnMut(&mut Dag, usize, Width) -> Id) -> Id {
        let build = |dag: &mut Dag, _, node: crate::ir::Node| match node.op {
            Op::Input => input(dag, node.imm as usize, node.width),
            _ => dag.fold(node),
        };
        self.dag.copy(&[self.root], dag, build)[&self.root]
    }

    /// The term with constants in its holes.
    pub(super) fn filled(&self, constants: &[u128]) -> (Dag, Id) {
        let mut dag = self.dag.sibling();
        let root = self.build(&mut dag, |dag, number, width| match number.checked_sub(self.parameters) {
            Some(hole) => dag.constant(width, constants[hole]),
            None => dag.input(width, number),
        });
        (dag, root)
    }

    /// The claim that no constants of up to so many bits, with a sign, give the wanted bits for each of some arguments.
    pub(super) fn claim_of_none(&self, wanted: impl Iterator<Item = (Vec<u128>, u128, u128)>, bits: u32) -> Claim {
        let mut dag = self.dag.sibling();
        let mut conditions = Vec::new();
        for (arguments, value, mask) in wanted {
            let result = self.build(&mut dag, |dag, number, width| match number.checked_sub(self.parameters) {
                Some(hole) => dag.input(width, hole),
                None => dag.constant(width, arguments[number]),
            });
            let masked = dag.fold_constant(Op::And, result, mask);
            conditions.push(dag.fold_constant(Op::Eq, masked, value));
        }
        for (number, &width) in self.holes.iter().enumerate().filter(|(_, width)| bits < width.bits()) {
            let hole = dag.input(width, number);
            let raised = dag.op_constant(Op::Add, hole, 1 << (bits - 1));
            conditions.push(dag.op_constant(Op::Ult, raised, 1 << bits));
        }
        let all = conjunction(&mut dag, &conditions);
        Claim::that(&mut dag, &self.holes, &[], all, false)
    }

    fn is_hole(&self, id: Id, hole: usize) -> bool {
        self.dag[id].op == Op::Input && self.dag[id].imm as usize == self.parameters + hole
    }

    /// Whether the amount of some shift depends on a hole, and on no other input.
    fn feeds_amount(&self, hole: usize) -> bool {
        self.dag.nodes().iter().filter(|node| node.op.is_shift()).any(|shift| {
            let mut inputs = self.dag.cone(&[shift.operands[1]]);
            inputs.retain(|&id| self.dag[id].op == Op::Input);
            matches!(inputs[..], [only] if self.is_hole(only, hole))
        })
    }

    /// Whether a hole is read only as the amount of a shift. All amounts from the width up then do the same.
    fn is_amount(&self, hole: usize) -> bool {
        let is_it = |id: Id| self.is_hole(id, hole);
        let is_shift = |op: Op| matches!(op, Op::Shl | Op::LShr | Op::AShr);
        self.dag
            .nodes()
            .iter()
            .all(|node| (0..node.args().len()).all(|at| !is_it(node.operands[at]) || (at == 1 && is_shift(node.op))))
    }
}

/// The end of a hole from which its bits are fixed. Known bits say most of the low end of a sum or a product, and ranges of the high.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Low,
    High,
}

struct Search<'s> {
    sketch: &'s Sketch,
    samples: Vec<&'s Point>,
    end: End,
    holes: Vec<Known<Bits>>,
    amounts: Vec<usize>,
    /// The other holes' bits, in the order in which they are fixed.
    bits: Vec<(usize, u32)>,
    values: Vec<Facts>,
    visits_left: u32,
    steps: u64,
}

impl Search<'_> {
    fn admits(&mut self, point: &Point) -> bool {
        let (dag, parameters) = (&self.sketch.dag, self.sketch.parameters);
        self.values.clear();
        for node in dag.nodes() {
            let of_bits = |known: Known<Bits>| {
                let [unsigned, signed] = ranges_of_bits(known);
                Facts { known, unsigned, signed }
            };
            let is_open = node.args().iter().any(|id| self.values[id.index()].constant().is_none());
            self.values.push(match node.op {
                Op::Input if node.imm as usize >= parameters => of_bits(self.holes[node.imm as usize - parameters]),
                Op::Input => Facts::exactly(node.width, point.inputs[node.imm as usize].into()),
                op if is_open && self.end == End::Low => {
                    of_bits(known::transfer(op, node.width, node.operands.map(|id| self.values[id.index()].known)))
                }
                _ => Facts::of(node, dag, |id| self.values[id.index()]),
            });
        }
        self.steps += dag.len() as u64 * if self.end == End::Low { 1 } else { 3 };
        let Facts { known, unsigned, .. } = self.values[self.sketch.root.index()];
        let [least, greatest] = [point.value, point.value | !point.mask].map(u128::from);
        (known.zeros.value & least) | (known.ones.value & !greatest & u128::from(u64::MAX)) == 0
            && unsigned.min.value <= greatest
            && least <= unsigned.max.value
    }

    /// Whether some way to make the choices from this one on is right on the samples. `None` if that takes too long.
    fn choose(&mut self, choice: usize) -> Option<bool> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        if let Some(place) = (0..self.samples.len()).find(|&place| !self.admits(self.samples[place])) {
            // It is likely to rule out the next choice too.
            self.samples[..=place].rotate_right(1);
            return Some(false);
        }
        let (hole, options): (usize, Vec<Known<Bits>>) = if let Some(&hole) = self.amounts.get(choice) {
            let width = self.sketch.holes[hole];
            (hole, (0..=width.value()).map(|amount| Known::exactly(Bits::new(width, amount))).collect())
        } else if let Some(&(hole, bit)) = self.bits.get(choice - self.amounts.len()) {
            let (known, bit) = (self.holes[hole], Bits::new(self.sketch.holes[hole], 1 << bit));
            (hole, vec![Known { zeros: known.zeros | bit, ..known }, Known { ones: known.ones | bit, ..known }])
        } else {
            return Some(true);
        };
        let before = self.holes[hole];
        for option in options {
            self.holes[hole] = option;
            if self.choose(choice + 1)? {
                return Some(true);
            }
        }
        self.holes[hole] = before;
        Some(false)
    }
}

/// Decides the claim that no constants make a sketch right on some samples, by trying at most so many partial assignments.
pub(super) fn by_analysis(sketch: &Sketch, samples: &[Point], end: End, visits: u32, meter: &mut Meter) -> Answer<()> {
    let (amounts, others): (Vec<usize>, Vec<usize>) = (0..sketch.holes.len()).partition(|&hole| sketch.is_amount(hole));
    let mut bits: Vec<(usize, u32)> =
        others.iter().flat_map(|&hole| (0..sketch.holes[hole].bits()).map(move |bit| (hole, bit))).collect();
    // Little is known of a shift until its amount is.
    let is_later: Vec<bool> = (0..sketch.holes.len()).map(|hole| !sketch.feeds_amount(hole)).collect();
    bits.sort_by_key(|&(hole, bit)| (is_later[hole], if end == End::Low { bit } else { !bit }));
    let holes = sketch.holes.iter().map(|&width| Known::nothing(Bits::new(width, 0))).collect();
    let samples = samples.iter().collect();
    let mut search =
        Search { sketch, samples, end, holes, amounts, bits, values: Vec::new(), visits_left: visits, steps: 0 };
    let outcome = search.choose(0);
    meter.charge(2 + search.steps / STEPS_PER_UNIT);
    match outcome {
        Some(true) => Answer::Refuted(vec![search.holes.iter().map(|hole| hole.ones.value).collect()]),
        Some(false) => Answer::Proved(()),
        None => Answer::Unknown,
    }
}

/// Decides the claim that no constants make a sketch right at all `points`. So a counterexample to it is such constants, and a
/// proof says whether it took the prover. `samples` are the points to try first, and those that tell move to their front.
pub(super) fn fit(
    sketch: &Sketch,
    samples: &mut Vec<Point>,
    points: &[Point],
    prover: &mut Prover,
    meter: &mut Meter,
) -> Answer<bool> {
    let mut is_hard = false;
    for round in 0..MAX_ROUNDS {
        if !meter.has_any_left() {
            break;
        }
        let mut answer = Answer::Unknown;
        if !is_hard {
            let searched = &samples[..samples.len().min(SEARCHED_SAMPLES + round)];
            let mut answers = SEARCHES.iter().map(|&(end, visits)| by_analysis(sketch, searched, end, visits, meter));
            answer = answers.find(|answer| !answer.is_unknown()).unwrap_or(Answer::Unknown);
            is_hard = answer.is_unknown();
        }
        if is_hard {
            let wanted =
                samples.iter().take(PROVED_SAMPLES + round).map(|it| (it.arguments(), it.value.into(), it.mask.into()));
            prover.allow(meter.limit.saturating_sub(meter.spent()));
            answer = prover.decide(&sketch.claim_of_none(wanted, u32::MAX), Budget::Normal).map(drop);
            meter.charge(prover.meter.spent());
        }
        let Answer::Refuted(constants) = &answer else { return answer.map(|()| is_hard) };
        let (dag, root) = sketch.filled(&constants[0]);
        let Some(place) = failing_point(points, &dag, root) else { return answer.map(|()| is_hard) };
        samples.retain(|sample| *sample != points[place]);
        samples.insert(0, points[place].clone());
    }
    Answer::Unknown
}
