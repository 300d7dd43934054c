//! Whether a rule's guard is necessary as well as sufficient, by a test of all constants at small widths.
//!
//! The guard's conjuncts are on constants alone, or on values too. It is necessary if the rule is wrong for every
//! choice of constants that the first kind shuts out, and wrong without any one of the second kind. Choices with an
//! oversized shift, a zero divisor or no values that meet the guard are not code, and do not count.

use super::examples::constants_of;
use super::samples::Run;
use crate::engine::rules::{Instance, Rule};
use crate::engine::tactics::quick_prover;
use crate::ir::random::Sampler;
use crate::ir::{Dag, Id, Op, Width};
use crate::prove::{Answer, Budget, Claim};

/// The widths to test at, while the constants have at most this many bits in all.
const SMALL_WIDTHS: [u32; 6] = [4, 5, 6, 8, 3, 2];
const MAX_CONSTANT_BITS: u32 = 16;
const MAX_INSTANCES: usize = 2;
/// How many values of the variables are tried before the prover is asked.
const SAMPLES: usize = 64;

#[derive(Clone)]
pub(crate) enum Necessity {
    /// At the widths tested.
    Necessary(Vec<Width>),
    /// The rule also holds at this width with these constants, each as `?C = 3`. With none, it holds without some conjunct.
    NotNecessary { width: Width, constants: Vec<String> },
}

struct Test {
    instance: Instance,
    /// The numbers of the variables that are constants.
    constants: Vec<usize>,
    on_constants: Vec<Id>,
    on_values: Vec<Id>,
    /// What the left side needs of its constants so as not to be poison.
    domain: Vec<Id>,
}

impl Test {
    fn new(rule: &Rule, mut instance: Instance) -> Option<Test> {
        let constants = constants_of(rule);
        let conjuncts = instance.dag.conjuncts(instance.guard?, true);
        let dag = &mut instance.dag;
        let mut domain: Vec<Id> = dag.cone(&[instance.lhs]).into_iter().flat_map(|id| dag.domain(dag[id])).collect();
        let is_constant = |root: &Id| {
            dag.cone(&[*root]).into_iter().all(|id| dag[id].op != Op::Input || rule.is_constant(dag[id].imm as usize))
        };
        domain.retain(is_constant);
        let (on_constants, on_values) = conjuncts.into_iter().partition(is_constant);
        let test = Test { instance, constants, on_constants, on_values, domain };
        if test.constant_bits() <= MAX_CONSTANT_BITS { Some(test) } else { None }
    }

    fn constant_bits(&self) -> u32 {
        self.constants.iter().map(|&number| self.instance.variables[number].bits()).sum()
    }

    /// Whether the sides are equal wherever `assumed` hold, which they do somewhere. `dag` extends the instance's.
    fn holds(&self, dag: &mut Dag, assumed: &[Id]) -> bool {
        let Instance { variables, lhs, rhs, .. } = &self.instance;
        let decide = |claim: &Claim| quick_prover().decide(claim, Budget::Normal);
        let never = dag.truth(false);
        matches!(decide(&Claim::new(dag, variables, assumed, *lhs, *rhs)), Answer::Proved(_))
            && matches!(decide(&Claim::that(dag, variables, assumed, never, true)), Answer::Refuted(_))
    }

    fn has_needless_conjunct(&self) -> bool {
        self.on_values.iter().any(|&left_out| {
            let mut assumed = [&self.on_constants[..], &self.on_values].concat();
            assumed.retain(|&condition| condition != left_out);
            self.holds(&mut self.instance.dag.clone(), &assumed)
        })
    }

    /// Whether the guard shuts out a choice of constants for which the rule holds. Most choices fail on a sample, and
    /// need no proof.
    fn loses(&self, choice: u128, samples: &[Vec<u128>]) -> bool {
        let Instance { dag, variables, lhs, rhs, .. } = &self.instance;
        for sample in samples {
            let run = Run::new(dag, &self.with_choice(sample.clone(), choice));
            let is_wrong = !run.agree(*lhs, *rhs) && run.all_hold(&self.on_values);
            if is_wrong || run.all_hold(&self.on_constants) || !run.all_hold(&self.domain) {
                return false;
            }
        }
        let inputs = self.with_choice(samples[0].clone(), choice);
        let mut dag = dag.clone();
        let mut assumed = self.on_values.clone();
        for &number in &self.constants {
            let constant = dag.input(variables[number], number);
            assumed.push(dag.op_constant(Op::Eq, constant, inputs[number]));
        }
        self.holds(&mut dag, &assumed)
    }

    /// `inputs`, with the constants that are the digits of `choice`.
    fn with_choice(&self, mut inputs: Vec<u128>, mut choice: u128) -> Vec<u128> {
        for &number in &self.constants {
            let width = self.instance.variables[number];
            inputs[number] = choice & width.mask();
            choice >>= width.bits();
        }
        inputs
    }

    fn counterexample(&self, rule: &Rule) -> Option<Necessity> {
        let Instance { dag, variables, .. } = &self.instance;
        let width = self.instance.widest();
        if self.has_needless_conjunct() {
            return Some(Necessity::NotNecessary { width, constants: Vec::new() });
        }
        let mut sampler = Sampler::new(dag, variables.clone());
        let samples: Vec<Vec<u128>> = (0..SAMPLES).map(|_| sampler.draw()).collect();
        let lost = (0..1 << self.constant_bits()).find(|&choice| self.loses(choice, &samples))?;
        let inputs = self.with_choice(samples[0].clone(), lost);
        let named = |&number: &usize| {
            format!("{} = {}", rule.template.variables[number].name, variables[number].show(inputs[number]))
        };
        Some(Necessity::NotNecessary { width, constants: self.constants.iter().map(named).collect() })
    }
}

/// `None` if the rule has no guard, or too many constants to try at any width where it is `proved`.
pub(super) fn necessity(rule: &Rule, proved: &[Width]) -> Option<Necessity> {
    let small = SMALL_WIDTHS.map(Width::of);
    let mut tested = Vec::new();
    for width in small.into_iter().filter(|width| proved.contains(width)) {
        let mut tests = rule.instances(width, &small).filter_map(|instance| Test::new(rule, instance)).peekable();
        if tests.peek().is_some() {
            tested.push(width);
        }
        if let Some(counterexample) = tests.take(MAX_INSTANCES).find_map(|test| test.counterexample(rule)) {
            return Some(counterexample);
        }
        if tested.len() == MAX_INSTANCES {
            break;
        }
    }
    tested.sort_unstable();
    if tested.is_empty() { None } else { Some(Necessity::Necessary(tested)) }
}

impl std::fmt::Display for Necessity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Necessity::Necessary(widths) => {
                let types: Vec<String> = widths.iter().map(Width::to_string).collect();
                write!(f, "the guard is also necessary, for all constants at {}", types.join(" and "))
            }
            Necessity::NotNecessary { width, constants } if constants.is_empty() => {
                write!(f, "the guard is not necessary: at {width} the rule holds without a part of it")
            }
            Necessity::NotNecessary { width, constants } => {
                write!(f, "the guard is not necessary: at {width} the rule also holds for {}", constants.join(", "))
            }
        }
    }
}
