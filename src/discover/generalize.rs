//! From a core to the most general rule that is proved and that finds the core's saving again.

use super::core::Core;
use super::sketch::{Boldness, Role, Sketch};
use super::trials::{Trials, scales};
use crate::cost::Target;
use crate::ir::{IdSet, Program, Width};
use crate::prove::{Budget, Prover, WIDTHS};
use crate::rules::{Rule, RuleSet};
use crate::solve::{Dialect, Effort, Optimizer};

const MAX_SYMBOLS: usize = 5;
const MAX_HOLES: usize = 4;

/// What a program costs after the rules alone have worked on it.
pub(super) fn cost_by_rules(optimizer: &Optimizer, program: &Program, target: &Target) -> u32 {
    optimizer.program("", program, &[], Dialect { target, version: None }).after
}

/// The rule, limited to the widths at which it is proved if that is not all. `own` must be among them.
pub(super) fn proved(mut rule: Rule, own: Width) -> Option<Rule> {
    let mut at = |width: Width| {
        rule.widths = Some(vec![width]);
        Prover::default().rule(&rule, Budget::NORMAL)
    };
    let (mut widths, mut is_limited) = (at(own).holds().then(|| vec![own])?, false);
    for width in WIDTHS.map(Width::of).into_iter().filter(|&width| width != own) {
        let proof = at(width);
        is_limited |= proof.refuted.is_some() || !proof.unknown.is_empty();
        widths.extend(proof.holds().then_some(width));
        if !proof.unknown.is_empty() && width > own {
            break;
        }
    }
    widths.sort_unstable();
    // A rule that holds at none of the usual widths has to name its own.
    rule.widths = (is_limited || (widths.len() == 1 && !rule.usual_widths(&WIDTHS.map(Width::of)).contains(&own)))
        .then_some(widths);
    Some(rule)
}

/// A sketch with symbols, its holes filled and its guard learnt, and how good that is: each symbol counts for it, and
/// each operator that it takes to say and each right choice that it loses counts against it.
fn symbolic(mut sketch: Sketch) -> Option<(f64, Sketch)> {
    if sketch.symbols().len() > MAX_SYMBOLS || sketch.numbers(|role| matches!(role, Role::Hole(_))).len() > MAX_HOLES {
        return None;
    }
    let scales = scales(&sketch).into_iter().enumerate();
    let trials: Vec<Trials> =
        scales.map(|(at, scale)| Trials::new(&mut sketch, &scale, if at == 0 { 4096 } else { 512 })).collect();
    let size = |sketch: &Sketch| {
        sketch.dag.cone(&sketch.roots()).iter().filter(|&&id| sketch.dag[id].op.arity() > 0).count() as f64
    };
    let bare = size(&sketch);
    let filled = !trials.is_empty() && sketch.fill_holes(&trials);
    let (share, symbols) = filled.then(|| sketch.learn_guard(&trials))??;
    Some((2.75 * symbols as f64 + 3.0 * share - (size(&sketch) - bare), sketch))
}

/// `known` are the rules in use besides the built-in ones.
pub(super) fn generalize(core: &Core, known: &[Rule], target: &Target) -> Option<Rule> {
    let own = core.dag.nodes().iter().map(|node| node.width).max()?;
    let recovers = |rule: &Rule| {
        let optimizer = Optimizer::new(RuleSet::new([known, std::slice::from_ref(rule)].concat()), Effort::Rules);
        let [before, after] = core.costs(target, &IdSet::default());
        // A freeze or a guard that the result needs may cost a part of the saving.
        cost_by_rules(&optimizer, &core.program(), target) < before.min(after + 2)
    };
    let finish = |sketch: &Sketch, is_fixed: bool| {
        let tied = proved(sketch.rule(is_fixed, false)?, own).filter(recovers)?;
        let loose =
            sketch.rule(is_fixed, true).filter(|loose| !is_fixed && loose.template.fixed != tied.template.fixed);
        Some(loose.and_then(|loose| proved(loose, own)).filter(|loose| loose.widths == tied.widths).unwrap_or(tied))
    };
    let mut bold = Vec::from(
        [Boldness::Unnamed, Boldness::EachValue, Boldness::EachUse].map(|boldness| Sketch::of(core, boldness)),
    );
    bold.dedup_by(|a, b| a.dag.nodes() == b.dag.nodes());
    let mut general: Vec<(f64, Sketch)> = bold.into_iter().filter_map(symbolic).collect();
    general.sort_by(|a, b| b.0.total_cmp(&a.0));
    let literal = [Boldness::Names, Boldness::Numbers].map(|boldness| Sketch::of(core, boldness));
    let is_general = |rule: &Rule| rule.widths.as_ref().is_none_or(|widths| widths.len() > 1);
    let eased: Vec<Sketch> = general.iter().filter_map(|(_, sketch)| sketch.eased()).collect();
    let sketches = general.iter().map(|(_, sketch)| sketch).chain(&eased).chain(&literal);
    sketches.filter_map(|sketch| finish(sketch, false)).find(is_general).or_else(|| finish(&literal[1], true))
}
