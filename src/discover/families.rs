//! Rules by family: each shape is tried with many constants, and what the search saves on it and the rules do not is
//! generalized.

use super::catalog::content;
use super::mine::Miner;
use crate::engine::cost::Target;
use crate::engine::matcher::names_constant;
use crate::engine::rules::{Finding, Rule};
use crate::engine::solve::{Dialect, Solver};
use crate::ir::random::Sampler;
use crate::ir::{Dag, Id, Op, Program, Width};
use crate::lang::forms::Form;
use crate::lang::sexp::Snippet;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// How many choices are tried for each of a shape's constants.
const CHOICES: usize = 12;
/// A shape is left once this many of its wins have been generalized, well or not.
const MAX_ATTEMPTS: usize = 3;
/// The shapes of one batch are mined side by side, and so do not see one another's rules.
const BATCH: usize = 8;

/// The shape with numbers for its constants, unless that leaves an operation idle or a shift oversized.
fn instance(shape: &Snippet, values: &[u128]) -> Option<(Program, Vec<Id>)> {
    let Program { dag: general, inputs, .. } = &shape.program;
    let mut dag = Dag::default();
    let mut is_idle = false;
    let roots = [&shape.assumed[..], &[shape.program.root()]].concat();
    let nodes = general.cone(&roots);
    let is_amount = |id| nodes.iter().any(|&user| general[user].op.is_shift() && general[user].operands[1] == id);
    let copies = general.copy(&roots, &mut dag, |dag, id, node| {
        if node.op == Op::Input && names_constant(&inputs[node.imm as usize].name) {
            let value = values[node.imm as usize];
            return dag.constant(node.width, if is_amount(id) { value % node.width.value() } else { value });
        }
        let built = dag.simplify(node);
        is_idle |= node.args().contains(&built) && dag[built].op != Op::Const;
        built
    });
    let assumed: Vec<Id> = shape.assumed.iter().map(|id| copies[id]).collect();
    let mut program = Program::straight(dag, inputs.clone(), copies[&shape.program.root()]);
    program.requires.extend(&assumed);
    (!is_idle).then_some((program, assumed))
}

/// A rule is a special case if it holds only at some widths, has a number that means nothing at others, or takes many
/// words to say.
fn is_general(rule: &Rule) -> bool {
    const MAX_WORDS: usize = 4;
    let is_short = |form: &Form| form.to_string().matches('(').count() <= MAX_WORDS;
    let holds_widely = rule.widths.as_ref().is_none_or(|widths| widths.contains(&Width::MAX));
    let is_plain = is_short(&rule.forms.rhs) && rule.forms.guard.iter().all(is_short) && !rule.has_bare_number();
    rule.open_widths() > 0 && holds_widely && is_plain
}

/// The general rules that one shape needs beyond `known`.
fn mine(shape: &Snippet, known: &[Rule], searcher: &Solver, target: &Target) -> Vec<Rule> {
    // An intrinsic that only happens to fit, such as a saturating shift for a test, makes a rule that nobody wants.
    let is_exotic = |op: &Op| op.is_intrinsic() && !op.is_min_max() && *op != Op::Abs;
    let dialect = Dialect { missing: Op::pure().filter(is_exotic).collect(), ..Dialect::latest(target) };
    let inputs = &shape.program.inputs;
    let constants = inputs.iter().filter(|input| names_constant(&input.name)).count();
    let mut sampler = Sampler::new(&Dag::default(), inputs.iter().map(|input| input.width).collect());
    let name = shape.name.as_deref().unwrap_or("family");

    let mut rules: Vec<Rule> = Vec::new();
    let mut miner = Miner::new(known, target, None);
    let mut attempts = 0;
    for _ in 0..(CHOICES * constants).max(1) {
        let Some((program, assumed)) = instance(shape, &sampler.draw()) else { continue };
        let item = searcher.program(name, &program, &assumed, dialect);
        let found = Mutex::new(Vec::new());
        let keep = |finding: Finding| {
            found.lock().unwrap_or_else(PoisonError::into_inner).push(Rule { name: name.to_owned(), ..finding.rule });
        };
        attempts += miner.mine(name, &[item], keep).map_or(0, |tally| tally.new);
        let found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        if found.iter().any(is_general) {
            rules.extend(found.into_iter().filter(is_general));
            miner = Miner::new(&[known, &rules].concat(), target, None);
        }
        if attempts >= MAX_ATTEMPTS {
            break;
        }
    }
    rules
}

/// The rules that the shapes need beyond the searcher's, in the order of the shapes, each named after its shape.
pub(crate) fn from_families(shapes: &[Snippet], searcher: &Solver, target: &Target) -> Vec<Rule> {
    let mut known = searcher.rules.extra().to_vec();
    let given = known.len();
    for batch in shapes.chunks(BATCH) {
        let found: Vec<Rule> =
            batch.par_iter().with_max_len(1).flat_map_iter(|shape| mine(shape, &known, searcher, target)).collect();
        for rule in found {
            if known.iter().all(|other| content(other) != content(&rule)) {
                known.push(rule);
            }
        }
    }
    known.split_off(given)
}
