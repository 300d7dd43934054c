//! Work on all the fields of a word at once (SWAR).
//!
//! Experiment finds the fields and what is done with them ([`shape`]). The function of one field is then a small term of
//! its own, which the whole optimizer solves, and [`lift`] turns each of its operators into one on the word. Last, the
//! results are moved to their places, added up, or reduced to any, how many, the first or the last.

mod bench;
mod classes;
mod layout;
mod lift;
mod shape;

use super::bits::{cheapest, demanded_bits, length, low_mask};
use super::probe::{Affine, Column, Share};
use super::sum::{self, Scaled};
use super::{bit_map, field_sum};
use crate::engine::analysis::Facts;
use crate::engine::search::site::Site;
use crate::engine::search::{Workspace, ones_of};
use crate::ir::{Batch, Dag, Evaluator, Id, IdMap, Lane, Node, Op, Width};
use layout::{Field, Layout, Row};
use lift::{Lifter, Narrow};
use shape::{Kind, Reduction, SCALAR, Shape, Subject, Tally};

/// A narrow term with more operations than this would not pay as a word.
const MAX_NARROW_SIZE: usize = 60;

/// A site as a function of one or two words of fields, and perhaps of a scalar that every field meets.
struct Fieldwise<'s> {
    site: &'s Site,
    /// The words first.
    leaves: Vec<Id>,
    words: usize,
    layout: Layout,
}

/// One lifted word. Each of some fields is moved to a slot, which may be wider.
struct Pass {
    /// The fields' numbers.
    fields: Vec<usize>,
    slots: Layout,
}

/// The word whose parts `to` are the parts `from` of another. `possible` are the bits of that one that can be set.
fn moved(
    work: &mut Workspace,
    word: Id,
    possible: u128,
    moves: &[[Field; 2]],
    width: Width,
    demand: u128,
) -> Option<Id> {
    let effect = |bit: u32| {
        let lands = |[from, to]: &[Field; 2]| {
            bit.checked_sub(from.at)
                .filter(|&offset| offset < from.size.min(to.size))
                .map(|offset| 1 << (to.at + offset))
        };
        moves.iter().find_map(lands).unwrap_or(0)
    };
    let columns = ones_of(possible).map(|bit| Column { bit, effect: effect(bit) & demand }).collect();
    bit_map::build(work, &Affine { width, demand, base: 0, shares: vec![Share { leaf: word, possible, columns }] })
}

impl Fieldwise<'_> {
    /// The site as a function of one field. `word` puts that field into a word, and `result` takes what it gives out of
    /// the site's value. The terms are its source and then better ones.
    fn narrow(
        &self,
        work: &mut Workspace,
        word: impl Fn(&mut Dag, Id, usize) -> Id,
        result: impl Fn(&mut Dag, Id) -> Id,
    ) -> (Narrow, Vec<Id>) {
        let mut dag = work.dag.sibling();
        let width_of = |at: usize| {
            if at < self.words { Width::of(self.layout.fields[0].size) } else { work.dag[self.leaves[at]].width }
        };
        let widths: Vec<Width> = (0..self.leaves.len()).map(width_of).collect();
        let mut copies = IdMap::default();
        for id in work.dag.cone_until(&[self.site.id], |id| self.leaves.contains(&id)) {
            let copy = match self.leaves.iter().position(|&leaf| leaf == id) {
                Some(at) if at < self.words => {
                    let field = dag.input(widths[at], at);
                    let wide = dag.fold_resize(field, self.layout.width, Op::ZExt);
                    let whole = word(&mut dag, wide, at);
                    dag.fold_resize(whole, work.dag[id].width, Op::ZExt)
                }
                Some(at) => dag.input(widths[at], at),
                None => dag.fold(work.dag[id].map(|arg| copies[&arg])),
            };
            copies.insert(id, copy);
        }
        let root = result(&mut dag, copies[&self.site.id]);
        // The work of the other fields is on constants now.
        let mut facts: IdMap<Facts> = IdMap::default();
        let known = |dag: &mut Dag, _, node: Node| {
            let own = Facts::of(&node, dag, |arg| facts[&arg]);
            let id = match own.constant() {
                Some(value) => dag.constant(node.width, value),
                None => dag.fold(node),
            };
            facts.entry(id).or_insert(own);
            for inner in dag.cone_until(&[id], |inner| inner != id && facts.contains_key(&inner)) {
                let own = facts.get(&inner).copied().unwrap_or_else(|| Facts::of(&dag[inner], dag, |arg| facts[&arg]));
                facts.insert(inner, own);
            }
            id
        };
        let root = dag.rebuild(&[root], known)[&root];
        let has_form = |op: &Op| {
            let is_lifted =
                op.is_min_max() || matches!(op, Op::Abs | Op::UAddSat | Op::USubSat | Op::SAddSat | Op::Ctpop);
            is_lifted || !(op.is_intrinsic() || op.is_division())
        };
        let mut terms = work.solve_apart(&mut dag, &widths, root, Op::ALL.iter().copied().filter(has_form).collect());
        terms.retain(|&term| {
            dag.cone(&[term]).into_iter().filter(|&id| dag[id].op.arity() > 0).count() <= MAX_NARROW_SIZE
        });
        (Narrow { dag, widths, words: self.words }, terms)
    }

    /// The site as a function of its first field, where the others have `background`.
    fn of_first_field(
        &self,
        work: &mut Workspace,
        background: Row,
        result: impl Fn(&mut Dag, Id) -> Id,
    ) -> (Narrow, Vec<Id>) {
        let word = |dag: &mut Dag, field: Id, word: usize| {
            let placed = dag.fold_constant(Op::Shl, field, self.layout.fields[0].at.into());
            dag.fold_constant(Op::Or, placed, self.layout.pack(|number| if number == 0 { 0 } else { background[word] }))
        };
        self.narrow(work, word, result)
    }

    /// All fields in `slots` at once; or else every other field in slots twice as wide, and then the rest.
    fn plans(&self, slots: &Layout) -> Vec<Vec<Pass>> {
        let count = slots.fields.len();
        let mut plans = vec![vec![Pass { fields: (0..count).collect(), slots: slots.clone() }]];
        let joined = |pair: &[Field]| Field {
            at: pair[0].at.min(pair[1].at),
            size: pair[0].at.abs_diff(pair[1].at) + pair[0].size,
        };
        if count.is_multiple_of(2) && slots.size().is_some() {
            let wide = Layout { width: slots.width, fields: slots.fields.chunks(2).map(joined).collect() };
            plans.push(
                [0, 1].map(|first| Pass { fields: (first..count).step_by(2).collect(), slots: wide.clone() }).into(),
            );
        }
        plans
    }

    fn lifter<'n>(&self, work: &Workspace<'n>, narrow: &'n Narrow, root: Id, pass: &Pass) -> Option<Lifter<'n>> {
        let sizes: Vec<u32> = pass.fields.iter().map(|&number| self.layout.fields[number].size).collect();
        Lifter::new(narrow, root, &pass.slots, &sizes, work.target)
    }

    /// A term of the lifter's, over the site's own leaves.
    fn instance(&self, work: &mut Workspace, lifter: &Lifter, term: Id, pass: &Pass) -> Option<Id> {
        let moves: Vec<[Field; 2]> = pass
            .fields
            .iter()
            .zip(&pass.slots.fields)
            .map(|(&number, &slot)| [self.layout.fields[number], slot])
            .collect();
        let mut inputs = self.leaves.clone();
        for word in &mut inputs[..self.words] {
            let possible = work.dag[*word].width.mask();
            *word = moved(work, *word, possible, &moves, pass.slots.width, pass.slots.bits())?;
        }
        let build = |dag: &mut Dag, _, node: Node| {
            if node.op == Op::Input { inputs[node.imm as usize] } else { dag.fold(node) }
        };
        Some(lifter.bench.dag.copy(&[term], &mut work.dag, build)[&term])
    }

    /// What the first plan that can be lifted gives. `finish` makes a part of the result from a pass's word and the bits
    /// that it can have, and `join` puts two parts together.
    fn by_passes(
        &self,
        work: &mut Workspace,
        (narrow, root): (&Narrow, Id),
        slots: &Layout,
        join: Op,
        finish: impl Fn(&mut Workspace, &Pass, Id, u128) -> Option<Id>,
    ) -> Option<Id> {
        self.plans(slots).into_iter().find_map(|passes| {
            let mut lifter = self.lifter(work, narrow, root, &passes[0])?;
            let words = [lifter.loose_word(root)?, lifter.word(root)?];
            let mut parts = Vec::new();
            for pass in &passes {
                let mut choices = Vec::new();
                for word in words {
                    let possible = lifter.bench.values(word).iter().fold(0, |bits, value| bits | value);
                    let word = self.instance(work, &lifter, word, pass)?;
                    choices.extend(finish(work, pass, word, possible));
                }
                parts.push(cheapest(work, choices)?);
            }
            parts.into_iter().reduce(|a, b| work.dag.fold_op(join, &[a, b]))
        })
    }

    fn as_map(&self, work: &mut Workspace, parts: &[Field]) -> Vec<Id> {
        let (width, demand) = (work.dag[self.site.id].width, self.site.demand);
        let (narrow, roots) = self.of_first_field(work, [0; 2], |dag, site| {
            let lowered = dag.fold_constant(Op::LShr, site, parts[0].at.into());
            let part = dag.fold_resize(lowered, Width::of(parts[0].size), Op::ZExt);
            dag.fold_constant(Op::And, part, parts[0].of(demand))
        });
        let slots = if parts[0].size > self.layout.fields[0].size {
            Layout { width, fields: parts.to_vec() }
        } else {
            self.layout.clone()
        };
        let finish = |work: &mut Workspace, pass: &Pass, word: Id, possible: u128| {
            let moves: Vec<[Field; 2]> =
                pass.slots.fields.iter().zip(&pass.fields).map(|(&slot, &number)| [slot, parts[number]]).collect();
            moved(work, word, possible, &moves, width, demand)
        };
        let words: Vec<Id> = roots
            .into_iter()
            .filter_map(|root| self.by_passes(work, (&narrow, root), &slots, Op::Or, finish))
            .collect();
        let Some(word) = cheapest(work, words) else { return Vec::new() };
        // What lies between the parts is most often zero, or a copy of what the first word has there.
        let between = demand & !parts.iter().fold(0, |bits, part| bits | part.bits());
        if between == 0 {
            return vec![word];
        }
        let rest = work.dag.fold_constant(Op::And, self.site.id, between);
        let rest = work.solve_part(rest, None, &[]);
        vec![work.dag.fold_op(Op::Or, &[word, rest])]
    }

    fn as_sum(&self, work: &mut Workspace, base: u128, max: u128) -> Vec<Id> {
        let width = work.dag[self.site.id].width;
        let bits = length(max).max(self.layout.fields[0].size);
        let (narrow, roots) = self.of_first_field(work, [0; 2], |dag, site| {
            let share = dag.fold_constant(Op::Sub, site, base);
            dag.fold_resize(share, Width::of(bits), Op::ZExt)
        });
        let finish = |work: &mut Workspace, pass: &Pass, word: Id, possible: u128| {
            let weight = |bit: u32| {
                pass.slots
                    .fields
                    .iter()
                    .find_map(|slot| bit.checked_sub(slot.at).filter(|&offset| offset < length(max)))
            };
            let columns = ones_of(possible | pass.slots.pack(|_| low_mask(length(max))))
                .map(|bit| Column { bit, effect: weight(bit).map_or(0, |offset| 1 << offset) });
            let share = Share { leaf: word, possible, columns: columns.collect() };
            (length(max) <= pass.slots.fields[0].size)
                .then(|| field_sum::build(&mut work.dag, &share, width, width.mask()))?
        };
        let sums: Vec<Id> = roots
            .into_iter()
            .filter_map(|root| self.by_passes(work, (&narrow, root), &self.layout, Op::Add, finish))
            .collect();
        sums.into_iter().map(|sum| work.dag.fold_constant(Op::Add, sum, base)).collect()
    }

    /// The terms for a reduction of `flags`, which has just the bits of `marks` where the test holds.
    fn reduced(&self, work: &mut Workspace, flags: Id, marks: u128, tally: Tally) -> Vec<Id> {
        let Tally { reduction, none, base, step, .. } = tally;
        let (dag, size) = (&mut work.dag, self.layout.fields[0].size);
        let (width, bits) = (dag[self.site.id].width, self.layout.width.bits());
        let is_none = dag.fold_constant(Op::Eq, flags, 0);
        let scaled = |dag: &mut Dag, count: Id, factor: u128, base: u128| {
            let term = dag.fold_resize(count, width, Op::ZExt);
            sum::build(dag, width, &[Scaled { term, factor: factor & width.mask() }], base)
        };
        let (op, skipped, step, base) = match reduction {
            Reduction::Any => {
                let [none, some] = [none, base].map(|value| dag.constant(width, value));
                let is_some = dag.fold_constant(Op::Ne, flags, 0);
                let as_number = scaled(dag, is_some, base.wrapping_sub(tally.none), tally.none);
                return vec![dag.fold_op(Op::Select, &[is_none, none, some]), as_number];
            }
            Reduction::Count => {
                let columns = ones_of(marks).map(|bit| Column { bit, effect: 1 }).collect();
                let share = Share { leaf: flags, possible: marks, columns };
                let counts = [
                    Some(dag.fold_op(Op::Ctpop, &[flags])),
                    field_sum::build(dag, &share, self.layout.width, self.layout.width.mask()),
                ];
                return counts.into_iter().flatten().map(|count| scaled(dag, count, step, base)).collect();
            }
            Reduction::First => (Op::Cttz, marks.trailing_zeros(), step, base),
            Reduction::Last => {
                let of_last = base.wrapping_add(step.wrapping_mul(self.layout.fields.len() as u128 - 1));
                (Op::Ctlz, bits - length(marks), step.wrapping_neg(), of_last)
            }
        };
        let zeros = dag.fold_op(op, &[flags]);
        let number = dag.fold_constant(
            if size.is_power_of_two() { Op::LShr } else { Op::UDiv },
            zeros,
            if size.is_power_of_two() { size.ilog2() } else { size }.into(),
        );
        let base = base.wrapping_sub(step.wrapping_mul((skipped / size).into()));
        let found = scaled(dag, number, step, base);
        // With no flag, the count is the width, which may give the right value by itself.
        if base.wrapping_add(step.wrapping_mul((bits / size).into())) & width.mask() == none {
            return vec![found];
        }
        let none = dag.constant(width, none);
        vec![dag.fold_op(Op::Select, &[is_none, none, found])]
    }

    fn as_test(&self, work: &mut Workspace, tally: Tally) -> Vec<Id> {
        let passes = |dag: &mut Dag, site: Id| {
            let demanded = dag.fold_constant(Op::And, site, self.site.demand);
            dag.fold_constant(Op::Ne, demanded, tally.none)
        };
        // With a scalar, no one row is sure to fail, so every field gets the same.
        let everywhere = |dag: &mut Dag, field: Id, _| {
            let copies: Vec<Id> =
                self.layout.fields.iter().map(|place| dag.fold_constant(Op::Shl, field, place.at.into())).collect();
            copies.into_iter().reduce(|a, b| dag.fold_op(Op::Or, &[a, b])).unwrap_or(field)
        };
        let (narrow, roots) = if self.leaves.len() > self.words {
            self.narrow(work, everywhere, passes)
        } else {
            self.of_first_field(work, tally.failing, passes)
        };
        let pass = Pass { fields: (0..self.layout.fields.len()).collect(), slots: self.layout.clone() };
        let mut terms = Vec::new();
        for root in roots {
            let Some(mut lifter) = self.lifter(work, &narrow, root, &pass) else { continue };
            let mut all = lifter.flags(root);
            if matches!(tally.reduction, Reduction::Any | Reduction::First) {
                all.extend(
                    lifter
                        .first_flags(root)
                        .into_iter()
                        .filter(|&flags| lifter.agrees_up_to_first(flags, root))
                        .collect::<Vec<_>>(),
                );
            }
            for flags in all {
                let alone = lifter.bench.alone(flags);
                if let Some(word) = self.instance(work, &lifter, alone, &pass) {
                    terms.extend(self.reduced(work, word, lifter.bench.marks(flags.place), tally));
                }
            }
        }
        terms
    }
}

fn shape<L: Lane>(work: &mut Workspace, site: &Site, leaves: &[Id], words: usize) -> Option<Shape> {
    let width = leaves[..words].iter().map(|&leaf| work.dag[leaf].width).max()?;
    let live = leaves[..words].iter().fold(0, |live, &leaf| live | demanded_bits(work, site, leaf));
    let dag = &work.dag;
    let mut constants: Vec<u128> =
        dag.cone_until(&[site.id], |id| leaves.contains(&id)).into_iter().filter_map(|id| dag[id].constant()).collect();
    constants.insert(0, SCALAR);
    let mut evaluator = Evaluator::<L>::over(dag, &[site.id], leaves);
    let mut run = |rows: &Batch<Row>| {
        evaluator.run_lanes(
            |leaf, lane| if leaf < words { rows[lane][leaf] } else { SCALAR } & dag[leaves[leaf]].width.mask(),
        );
        evaluator.value(site.id).map(|value| value.get() & site.demand)
    };
    if live.count_ones() < 4 || leaves.iter().any(|&leaf| dag[leaf].width == Width::BOOL) {
        return None;
    }
    let mut subject = Subject { run: &mut run, words, width, result: dag[site.id].width, live, constants: &constants };
    // A test that seldom holds would look linear.
    subject.shape().filter(|shape| {
        leaves.len() > words || matches!(shape.kind, Kind::Test(_)) || !subject.is_linear(&shape.layout)
    })
}

/// Terms for a site that depends on the inputs only through `cut`.
pub(super) fn build<L: Lane>(work: &mut Workspace, site: &Site, cut: &[Id]) -> Vec<Id> {
    // The value of which the fewest bits are read is the likeliest to be a scalar.
    let mut leaves = cut.to_vec();
    leaves.sort_by_cached_key(|&leaf| std::cmp::Reverse(length(demanded_bits(work, site, leaf))));
    let mut readings = vec![(leaves.clone(), leaves.len()), (leaves.clone(), leaves.len() - 1)];
    if let [a, b] = leaves[..] {
        readings.push((vec![b, a], 1));
    }
    for (leaves, words) in readings.into_iter().filter(|(_, words)| (1..=2).contains(words)) {
        let Some(Shape { layout, kind }) = shape::<L>(work, site, &leaves, words) else { continue };
        let function = Fieldwise { site, leaves, words, layout };
        let terms = match kind {
            Kind::Map(parts) => function.as_map(work, &parts),
            Kind::Test(tally) => function.as_test(work, tally),
            Kind::Sum { base, max } => function.as_sum(work, base, max),
        };
        if !terms.is_empty() {
            return terms;
        }
    }
    Vec::new()
}
