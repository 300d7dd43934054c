//! Choosing the constants that show a rule best: small ones that meet its guard and leave no operation idle.

use super::samples::{Run, Samples};
use crate::engine::rules::{Instance, Rule};
use crate::engine::tactics::quick_prover;
use crate::ir::random::Sampler;
use crate::ir::{Id, Op, Width};
use crate::prove::{Answer, Budget, Claim};

const DRAWS: usize = 200;
/// With fewer draws than this that meet the guard, the prover is asked for more.
const FEW: usize = 20;
/// How many values of the other variables each choice is run on.
const SAMPLES: usize = 24;
const MUTATIONS: usize = 300;
const KEPT: usize = 3;

/// What is wrong with a choice, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Flaws {
    oversized_shifts: usize,
    idle_operations: usize,
    /// How long the numbers are, in bits.
    length: u32,
}

/// An equation in the guard that gives a variable's value.
struct Definition {
    variable: usize,
    term: Id,
}

struct Chooser<'a> {
    instance: &'a Instance,
    /// The numbers of the variables that are constants.
    constants: Vec<usize>,
    definitions: Vec<Definition>,
    samples: Vec<Vec<u128>>,
}

/// The numbers of the rule's variables that are constants.
pub(super) fn constants_of(rule: &Rule) -> Vec<usize> {
    (0..rule.template.variables.len()).filter(|&number| rule.is_constant(number)).collect()
}

fn definitions(instance: &Instance) -> Vec<Definition> {
    let dag = &instance.dag;
    let mut found = Vec::new();
    for id in dag.cone(instance.guard.as_slice()).into_iter().filter(|&id| dag[id].op == Op::Eq) {
        let [a, b, _] = dag[id].operands;
        for (input, term) in [(a, b), (b, a)] {
            if dag[input].op == Op::Input {
                found.push(Definition { variable: dag[input].imm as usize, term });
            }
        }
    }
    found
}

impl Chooser<'_> {
    fn meets_guard(&self, choice: &[u128]) -> bool {
        self.instance.guard.is_none_or(|guard| self.instance.dag.evaluate(choice)[guard.index()] == 1)
    }

    /// Chance seldom meets an equation, so a variable that the guard defines is computed.
    fn meeting_guard(&self, mut choice: Vec<u128>) -> Option<Vec<u128>> {
        for &Definition { variable, term } in &self.definitions {
            if self.meets_guard(&choice) {
                break;
            }
            choice[variable] = self.instance.dag.evaluate(&choice)[term.index()];
        }
        if self.meets_guard(&choice) { Some(choice) } else { None }
    }

    /// The prover's counterexamples to the guard being false, with and without constants of all zeros or all ones.
    fn found_by_prover(&self) -> Vec<Vec<u128>> {
        let Instance { variables, guard: Some(guard), .. } = self.instance else { return Vec::new() };
        let mut dag = self.instance.dag.clone();
        let mut nontrivial = Vec::new();
        for &number in &self.constants {
            let constant = dag.input(variables[number], number);
            nontrivial.extend([0, u128::MAX].map(|trivial| dag.op_constant(Op::Ne, constant, trivial)));
        }
        let mut found = Vec::new();
        for assumed in [&nontrivial[..], &[]] {
            let never = Claim::that(&mut dag, variables, assumed, *guard, false);
            if let Answer::Refuted(choices) = quick_prover().decide(&never, Budget::Normal) {
                found.extend(choices);
            }
        }
        found
    }

    fn length(&self, choice: &[u128]) -> u32 {
        /// 0, 1 and -1 are short, but make a rule look like a special case.
        const TRIVIAL: u32 = 12;
        let length = |&number: &usize| {
            let value = self.instance.variables[number].signed(choice[number]);
            if value.unsigned_abs() < 2 { TRIVIAL } else { value.unsigned_abs().ilog2() + u32::from(value < 0) }
        };
        self.constants.iter().map(length).sum()
    }

    fn flaws(&self, choice: &[u128]) -> Flaws {
        let dag = &self.instance.dag;
        let mut runs = vec![Run::new(dag, choice)];
        for sample in &self.samples {
            let mut inputs = sample.clone();
            for &number in &self.constants {
                inputs[number] = choice[number];
            }
            runs.push(Run::new(dag, &inputs));
        }
        let samples = Samples { runs };
        let mut flaws = Flaws { oversized_shifts: 0, idle_operations: 0, length: self.length(choice) };
        for id in dag.cone(&[self.instance.lhs]).into_iter().filter(|&id| dag[id].op.arity() > 0) {
            let node = &dag[id];
            let amount = node.operands[1];
            if node.op.is_shift() && samples.runs.iter().all(|run| run.value(amount) >= node.width.value()) {
                flaws.oversized_shifts += 1;
            }
            let is_stuck = node.width != Width::BOOL && !samples.varies(id);
            let copies_an_operand = node.args().iter().any(|&operand| samples.agree(id, operand));
            if is_stuck || copies_an_operand {
                flaws.idle_operations += 1;
            }
        }
        flaws
    }

    /// Hill climbing, by random changes.
    fn improved(&self, mut best: Vec<u128>, sampler: &mut Sampler) -> Vec<u128> {
        let mut least = self.flaws(&best);
        for _ in 0..MUTATIONS {
            let Some(changed) = self.meeting_guard(sampler.mutate(&best)) else { continue };
            let flaws = self.flaws(&changed);
            if flaws <= least {
                least = flaws;
                best = changed;
            }
        }
        best
    }
}

/// A few choices of a value for every variable that meet the guard, the best first.
pub(super) fn choices(rule: &Rule, instance: &Instance) -> Vec<Vec<u128>> {
    let mut sampler = Sampler::new(&instance.dag, instance.variables.clone());
    let draws: Vec<Vec<u128>> = (0..DRAWS).map(|_| sampler.draw()).collect();
    let chooser = Chooser {
        instance,
        constants: constants_of(rule),
        definitions: definitions(instance),
        samples: (0..SAMPLES).map(|_| sampler.draw()).collect(),
    };
    let mut found: Vec<Vec<u128>> = draws.into_iter().filter_map(|draw| chooser.meeting_guard(draw)).collect();
    if found.len() < FEW {
        found.extend(chooser.found_by_prover());
    }
    if chooser.constants.is_empty() {
        found.truncate(1);
        return found;
    }
    found.sort_by_cached_key(|choice| chooser.flaws(choice));
    if let Some(first) = found.first() {
        found.insert(0, chooser.improved(first.clone(), &mut sampler));
    }
    found.truncate(KEPT);
    found
}
