//! Lower bounds, and all the programs of one length. [`Programs`] lists them, and this judges those that the samples leave.

use super::constants::{self, Sketch};
use super::enumerator::{Enumerator, Verdict};
use super::programs::{Flow, Instruction, Leaf, MAX_VALUES, Programs};
use super::space::{Space, Term, TermNode, Terms};
use super::spec::{Point, failing_point};
use crate::ir::{Dag, Id, Width};
use crate::prove::{Answer, Meter};
use rustc_hash::{FxHashMap, FxHashSet};

const SAMPLES: usize = 8;
/// Constants are fitted to the smallest points first.
const SMALL_SAMPLES: usize = 5;
/// More than a few counterexamples mean a function that samples hardly show.
const MAX_RESTARTS: usize = 48;

/// A proved lower bound on the length of a program.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Bound {
    /// No program of the space that has fewer operations is right. A shared operation counts once, and a constant is free.
    pub operations: u32,
    /// Whether the result has just so many.
    pub is_met: bool,
    /// The words that state the space, as in "of the task's grammar".
    pub space: String,
}

impl std::fmt::Display for Bound {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Bound { operations, space, .. } = self;
        let shorter = match operations {
            0 if self.is_met => return write!(f, "minimal: it has no operation"),
            0 => return write!(f, "no lower bound was proved"),
            1 => "no input or constant alone".to_owned(),
            2 => format!("no program of 1 operation {space}"),
            _ => format!("no program of up to {} operations {space}", operations - 1),
        };
        if self.is_met {
            return write!(f, "minimal: {shorter} computes this");
        }
        write!(f, "not proved minimal, but it takes at least {operations}: {shorter} computes this")
    }
}

/// What has ruled out the programs so far.
struct Evidence {
    samples: Vec<Point>,
    /// The programs with holes for which the prover found no constants.
    refuted: FxHashSet<Vec<Instruction>>,
}

/// What is known of the programs of one length.
enum Length {
    RuledOut,
    /// One is right on every point. It may not be in the grammar, and may not be proved.
    Has(Term),
    Unknown,
}

/// A program's terms, with these constants for its holes.
fn term_of(terms: &mut Terms, space: &Space, leaves: &[Leaf], program: &[Instruction], constants: &[u64]) -> Term {
    let (mut results, mut constants) = (Vec::new(), constants.iter());
    for instruction in program {
        let count = space.operators[instruction.operator].operands.len();
        let mut operand = |at: usize| match leaves.get(at) {
            Some(Leaf { term: Some(node), .. }) => terms.add(node.clone()),
            Some(hole) => terms.add(TermNode::Constant(hole.width, *constants.next().expect("each hole has one"))),
            None => results[at - leaves.len()],
        };
        let operands = instruction.operands[..count].iter().map(|&at| operand(at)).collect();
        results.push(terms.add(TermNode::Apply(instruction.operator, operands)));
    }
    results[results.len() - 1]
}

/// A program with an input for each hole, after the parameters.
fn sketch_of(space: &Space, leaves: &[Leaf], program: &[Instruction]) -> Sketch {
    let (mut dag, mut holes, mut results) = (Dag::default(), Vec::new(), Vec::<Id>::new());
    for instruction in program {
        let operator = &space.operators[instruction.operator];
        let mut operand = |at: usize| match leaves.get(at) {
            Some(&Leaf { width, term: Some(TermNode::Input(number)), .. }) => dag.input(width, number),
            Some(&Leaf { width, term: Some(TermNode::Constant(_, value)), .. }) => dag.constant(width, value.into()),
            Some(hole) => {
                holes.push(hole.width);
                dag.input(hole.width, space.parameters.len() + holes.len() - 1)
            }
            None => results[at - leaves.len()],
        };
        let operands: Vec<Id> = instruction.operands[..operator.operands.len()].iter().map(|&at| operand(at)).collect();
        results.push(operator.build(&mut dag, &operands));
    }
    Sketch { dag, root: results[results.len() - 1], parameters: space.parameters.len(), holes }
}

impl Enumerator {
    /// Two points that differ in one input alone, and want different results.
    fn witness(&self, input: usize) -> Option<[&Point; 2]> {
        let mut by_the_rest: FxHashMap<Vec<u64>, &Point> = FxHashMap::default();
        self.spec.points.iter().find_map(|point| {
            let mut rest = point.inputs.clone();
            rest[input] = 0;
            let other = *by_the_rest.entry(rest).or_insert(point);
            ((point.value ^ other.value) & point.mask & other.mask != 0).then_some([point, other])
        })
    }

    /// The leaves of all classes, for the bound lets any term stand wherever its width fits.
    fn leaves(&self, has_holes: bool) -> Vec<Leaf> {
        let mut seen = FxHashSet::default();
        let is_open =
            |width: Width| has_holes && self.space.classes.iter().any(|it| it.width == width && it.has_any_constant);
        let mut leaves = Vec::new();
        for class in &self.space.classes {
            let inputs =
                class.inputs.iter().map(|&number| (Some(TermNode::Input(number)), self.witness(number).is_some()));
            let constant =
                |&value: &u64| ((!is_open(class.width)).then_some(TermNode::Constant(class.width, value)), false);
            for (term, is_needed) in inputs.chain(class.constants.iter().map(constant)) {
                if seen.insert((term.clone(), class.width)) {
                    leaves.push(Leaf { width: class.width, term, is_needed });
                }
            }
        }
        leaves
    }

    /// Shows each program of a length that may be right on the samples. Says whether it got through them all. `points` are the
    /// samples that have ruled out the shorter programs. [`Programs`] relies on those, so this only adds to them.
    fn each_program(
        &mut self,
        length: usize,
        leaves: &[Leaf],
        points: &mut Vec<Point>,
        visit: &mut dyn FnMut(&mut Visit, &[Instruction], &mut Meter) -> Flow,
    ) -> bool {
        let witnesses = (0..self.space.parameters.len()).filter_map(|input| self.witness(input)).flatten().cloned();
        for point in self.working_points(SAMPLES).into_iter().chain(witnesses) {
            points.extend(Some(point).filter(|point| !points.contains(point)));
        }
        let mut smallest: Vec<&Point> = self.spec.points.iter().collect();
        smallest.sort_by_key(|point| point.inputs.iter().fold(0u64, |sum, &input| sum.saturating_add(input)));
        let samples = smallest.into_iter().take(SMALL_SAMPLES).chain(&*points).cloned().collect();
        let needed = leaves.iter().rev().fold(0, |set, leaf| set << 1 | u64::from(leaf.is_needed));
        let Enumerator { space, terms, spec, meter, prover, .. } = self;
        let mut context = Visit { space, terms, points: &spec.points, samples, prover };
        leaves.len() + length < MAX_VALUES
            && Programs::new(space, leaves, points, meter)
                .each(length, needed, &mut |program, meter| visit(&mut context, program, meter))
                == Flow::Continue
    }

    /// A leaf that is right at every point. For each that is wrong, `samples` gets a point that shows it.
    fn right_leaf(&mut self, leaves: &[Leaf], samples: &mut Vec<Point>) -> Option<Term> {
        let ones = self.spec.points.iter().fold(0, |ones, point| ones | point.value);
        let of_result = leaves.iter().filter(|leaf| leaf.width == self.space.width());
        let nodes: Vec<TermNode> =
            of_result.map(|leaf| leaf.term.clone().unwrap_or(TermNode::Constant(leaf.width, ones))).collect();
        nodes.into_iter().find_map(|node| {
            let term = self.terms.add(node);
            let (dag, root) = self.terms.alone(&self.space, term);
            if failing_point(samples, &dag, root).is_none() {
                let Some(place) = failing_point(&self.spec.points, &dag, root) else { return Some(term) };
                samples.push(self.spec.points[place].clone());
            }
            None
        })
    }

    fn try_length(&mut self, length: usize, Evidence { samples, refuted }: &mut Evidence) -> Length {
        let leaves = self.leaves(true);
        if length == 0 {
            return self.right_leaf(&leaves, samples).map_or(Length::RuledOut, Length::Has);
        }
        let has_holes = leaves.iter().any(|leaf| leaf.term.is_none());
        let (mut found, mut is_decided) = (None, true);
        let is_whole = self.each_program(length, &leaves, samples, &mut |visit, program, meter| {
            let mut constants = Vec::new();
            if has_holes {
                if refuted.contains(program) {
                    return Flow::Continue;
                }
                let sketch = sketch_of(visit.space, &leaves, program);
                match constants::fit(&sketch, &mut visit.samples, visit.points, visit.prover, meter) {
                    Answer::Refuted(mut values) => {
                        constants = values.remove(0).into_iter().map(|value| value as u64).collect()
                    }
                    Answer::Proved(was_hard) => {
                        refuted.extend(was_hard.then(|| program.to_vec()));
                        return Flow::Continue;
                    }
                    Answer::Unknown => {
                        is_decided = false;
                        return Flow::Stop;
                    }
                }
            }
            found = Some(term_of(visit.terms, visit.space, &leaves, program, &constants));
            Flow::Stop
        });
        found.map_or(if is_whole && is_decided { Length::RuledOut } else { Length::Unknown }, Length::Has)
    }

    /// How many operations every right program has at least, up to `size`. If a shorter one than that turns up, it is given too.
    pub fn lower_bound(&mut self, size: u32, work: u64) -> (u32, Option<Term>) {
        self.allow(work);
        let (mut length, mut restarts) = (0, 0);
        let mut evidence = Evidence { samples: self.working_points(SAMPLES), refuted: FxHashSet::default() };
        while length < size && restarts < MAX_RESTARTS && self.spec.is_functional() {
            match self.try_length(length as usize, &mut evidence) {
                Length::RuledOut => length += 1,
                Length::Unknown => break,
                Length::Has(term) => match self.judge(term) {
                    Verdict::Refuted => restarts += 1,
                    Verdict::Proved(_) if self.space.is_flat() => return (length, Some(term)),
                    Verdict::Proved(_) | Verdict::Unknown => break,
                },
            }
        }
        (length, None)
    }

    /// Up to `count` proved programs of a length, over the constants that the space lists.
    pub fn all_of_length(&mut self, length: u32, count: usize, work: u64) -> Vec<Term> {
        /// Some of those that are right at every point will still be refuted.
        const SURPLUS: usize = 4;
        self.allow(work);
        let (leaves, mut found) = (self.leaves(false), Vec::new());
        if length > 0 && self.space.is_flat() && self.spec.is_functional() {
            self.each_program(length as usize, &leaves, &mut Vec::new(), &mut |visit, program, meter| {
                let term = term_of(visit.terms, visit.space, &leaves, program, &[]);
                let (dag, root) = visit.terms.alone(visit.space, term);
                found.extend(failing_point(visit.points, &dag, root).is_none().then_some(term));
                if found.len() < SURPLUS.saturating_mul(count) && meter.try_charge(5) {
                    Flow::Continue
                } else {
                    Flow::Stop
                }
            });
        }
        found.into_iter().filter(|&term| matches!(self.judge(term), Verdict::Proved(_))).take(count).collect()
    }
}

/// What is at hand while the programs are listed.
struct Visit<'v> {
    space: &'v Space,
    terms: &'v mut Terms,
    points: &'v [Point],
    /// The points that constants are first fitted to.
    samples: Vec<Point>,
    prover: &'v mut crate::prove::Prover,
}
