//! Compositions: a site is taken apart, the whole optimizer solves each part, and the results are put together.

use super::site::Site;
use super::{Guess, Workspace};
use crate::ir::{Dag, Id, IdMap, Node, Op, Width};

/// A smaller site is within the reach of the other methods as it is.
const MIN_SIZE: usize = 14;
/// A function of more inputs than this is seldom one test and one conversion.
const MAX_INPUTS: usize = 3;

/// The selects from `site` down through their arms, operands first, and the arms that are no selects.
fn select_tree(dag: &Dag, site: &Site) -> (Vec<Id>, Vec<Id>) {
    let (mut selects, mut arms, mut pending) = (Vec::new(), Vec::new(), vec![site.id]);
    while let Some(id) = pending.pop() {
        if dag[id].op != Op::Select {
            arms.push(id);
        } else if !selects.contains(&id) {
            selects.push(id);
            pending.extend(&dag[id].args()[1..]);
        }
    }
    selects.sort_unstable();
    (selects, arms)
}

/// Code that gives up in several places, each time with one constant, as one test that guards the rest.
fn by_guard(work: &mut Workspace, site: &Site) -> Option<Id> {
    let (selects, arms) = select_tree(&work.dag, site);
    let count = |arm: Id| arms.iter().filter(|&&other| other == arm).count();
    let constant = arms.iter().copied().filter(|&arm| work.dag[arm].op == Op::Const).max_by_key(|&arm| count(arm))?;
    // For each select: whether it gives the constant, and what it gives otherwise.
    let mut split: IdMap<(Id, Option<Id>)> = IdMap::default();
    for select in selects {
        let [test, yes, no] = work.dag[select].operands;
        let [yes, no] = [yes, no].map(|arm| {
            split
                .get(&arm)
                .copied()
                .unwrap_or_else(|| (work.dag.truth(arm == constant), (arm != constant).then_some(arm)))
        });
        let otherwise = match (yes.1, no.1) {
            (Some(yes), Some(no)) => Some(work.dag.fold_op(Op::Select, &[test, yes, no])),
            (yes, no) => yes.or(no),
        };
        split.insert(select, (work.dag.fold_op(Op::Select, &[test, yes.0, no.0]), otherwise));
    }
    let &(gives_up, rest) = split.get(&site.id)?;
    let goes_on = work.dag.fold_not(gives_up);
    let rest = work.solve_part(rest?, Some(goes_on), &[]);
    let gives_up = work.solve_part(gives_up, None, &[rest]);
    Some(work.dag.fold_op(Op::Select, &[gives_up, constant, rest]))
}

/// Two results in the halves of one word, as a pair is returned. The second may build on the first.
fn by_halves(work: &mut Workspace, site: &Site) -> Option<Id> {
    let width = work.dag[site.id].width;
    let half = Width::new(width.bits() / 2)?;
    let dag = &mut work.dag;
    let is_placed = |&id: &Id| {
        let Node { op, operands: [value, amount, _], .. } = dag[id];
        op == Op::Shl
            && dag[amount].constant() == Some(half.value())
            && dag[value].op == Op::ZExt
            && dag[id].width == width
    };
    let has_wide_input = dag.cone(&[site.id]).into_iter().any(|id| dag[id].op == Op::Input && dag[id].width > half);
    if has_wide_input || !site.cone.iter().any(is_placed) {
        return None;
    }
    let upper = dag.fold_constant(Op::LShr, site.id, half.value());
    let parts = [site.id, upper].map(|part| dag.fold_resize(part, half, Op::ZExt));
    let mut halves = parts;
    let first = [1, 0].into_iter().find(|&first| {
        halves[first] = work.solve_part(parts[first], None, &[]);
        2 * work.price(halves[first]).value < work.price(parts[first]).value
    })?;
    halves[1 - first] = work.solve_part(parts[1 - first], None, &[halves[first]]);
    let [low, high] = halves.map(|part| work.dag.fold_resize(part, width, Op::ZExt));
    let high = work.dag.fold_constant(Op::Shl, high, half.value());
    Some(work.dag.fold_op(Op::Or, &[low, high]))
}

pub(super) fn guesses(work: &mut Workspace, site: &Site) -> Vec<Guess> {
    if site.cone.len() < MIN_SIZE || site.input_count(work) > MAX_INPUTS {
        return Vec::new();
    }
    let guarded = by_guard(work, site).map(|term| Guess { method: "guard", term });
    let halves = by_halves(work, site).map(|term| Guess { method: "halves", term });
    guarded.into_iter().chain(halves).collect()
}
