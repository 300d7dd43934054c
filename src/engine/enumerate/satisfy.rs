//! Constants that make a condition true for all of its parameters. Each proposal is right for some arguments, and its
//! counterexamples join those (CEGIS).

use super::Point;
use super::constants::{End, Sketch, by_analysis};
use super::spec::rising_samples;
use crate::engine::algebra::odd_inverse;
use crate::ir::Width;
use crate::prove::{Answer, Budget, Claim, Prover};
use std::collections::BTreeSet;

const MAX_COUNTEREXAMPLES: usize = 200;
/// How many partial assignments a search by known bits and ranges may try.
const MAX_VISITS: u32 = 10_000;
/// How many assignments of related constants are tried.
const MAX_RELATED: usize = 4_000;

/// The condition's own constants, and those that tricks make of them, for each hole.
fn related_constants(condition: &Sketch) -> Vec<Vec<u128>> {
    let nodes = condition.dag.nodes();
    let masks: BTreeSet<u128> = nodes.iter().map(|node| node.width.mask()).filter(|&ones| ones > 1).collect();
    let mut values = BTreeSet::new();
    for value in nodes.iter().filter_map(|node| node.constant()).filter(|&value| value > 1) {
        let twos = value.trailing_zeros();
        values.extend([value, twos.into(), value - 1]);
        values.extend(masks.iter().flat_map(|&ones| [!value & ones, odd_inverse(value >> twos) & ones, ones / value]));
    }
    condition.holes.iter().map(|width| values.range(..=width.mask()).copied().collect()).collect()
}

fn by_related_constants(condition: &Sketch, arguments: &[Vec<u128>]) -> Option<Vec<u128>> {
    let choices = related_constants(condition);
    let count = choices.iter().fold(1, |count: usize, values| count.saturating_mul(values.len()));
    let assignment = |mut number: usize| -> Vec<u128> {
        let pick = |values: &Vec<u128>| {
            let value = values[number % values.len()];
            number /= values.len();
            value
        };
        choices.iter().map(pick).collect()
    };
    (0..count.min(MAX_RELATED)).map(assignment).find(|constants| {
        arguments
            .iter()
            .rev()
            .all(|arguments| condition.dag.evaluate(&[&arguments[..], constants].concat())[condition.root.index()] == 1)
    })
}

/// Constants that make a condition true for each of some arguments, as the counterexample to the claim that there are none. Small
/// ones come first, since they are what a person would write. Only the prover says that there are none.
fn propose(condition: &Sketch, arguments: &[Vec<u128>], prover: &mut Prover) -> Answer {
    if let Some(constants) = by_related_constants(condition, arguments) {
        return Answer::Refuted(vec![constants]);
    }
    let point = |arguments: &Vec<u128>| {
        let inputs = arguments.iter().map(|&value| u64::try_from(value).ok()).collect::<Option<_>>()?;
        Some(Point { inputs, value: 1, mask: 1 })
    };
    if let Some(points) = arguments.iter().map(point).collect::<Option<Vec<Point>>>()
        && let Answer::Refuted(constants) = by_analysis(condition, &points, End::High, MAX_VISITS, &mut prover.meter)
    {
        return Answer::Refuted(constants);
    }
    let claim = |bits: u32| condition.claim_of_none(arguments.iter().map(|arguments| (arguments.clone(), 1, 1)), bits);
    let mut small = [5, 9, 17].into_iter().map(|bits| prover.decide(&claim(bits), Budget::Quick));
    let found = small.find(|answer| matches!(answer, Answer::Refuted(_)));
    found.unwrap_or_else(|| prover.decide(&claim(u32::MAX), Budget::Full))
}

/// Decides the claim that no constants make a condition true for all of its parameters, which have these widths. A
/// counterexample to that is constants that nothing has refuted, and which the caller is still to prove right.
pub(crate) fn constants_for(condition: &Sketch, widths: &[Width], prover: &mut Prover) -> Answer {
    let samples: Vec<Vec<u128>> = rising_samples(widths, 128).collect();
    let mut arguments: Vec<Vec<u128>> = Vec::new();
    while arguments.len() < MAX_COUNTEREXAMPLES && prover.meter.has_any_left() {
        let constants = match propose(condition, &arguments, prover) {
            Answer::Refuted(mut constants) => constants.remove(0),
            answer => return answer,
        };
        let (mut dag, root) = condition.filled(&constants);
        // The smallest that fails guides the search, and the largest rules out most.
        let mut failing = samples.iter().filter(|arguments| dag.evaluate(arguments)[root.index()] == 0);
        if let Some(smallest) = failing.next() {
            arguments.extend([smallest].into_iter().chain(failing.next_back()).cloned());
            continue;
        }
        match prover.decide(&Claim::that(&mut dag, widths, &[], root, true), Budget::Normal) {
            Answer::Refuted(more) => arguments.extend(more.into_iter().take(2)),
            Answer::Proved(_) | Answer::Unknown => return Answer::Refuted(vec![constants]),
        }
    }
    Answer::Unknown
}
