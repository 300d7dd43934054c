//! `and` and `or`, by slices of bits. An operand of an `and` has every one of the result, and settles the bits where it is
//! zero. So the operands that could serve are few, and the best of them leave a goal that has fewer bits.

use super::deduce::{Choice, Deducer, Other, Peel, SCANNED_PER_STEP};
use super::inverse::Wanted;
use crate::ir::Op;
use std::cmp::Reverse;

/// How many of the operands that could serve are looked at.
const MAX_OPERANDS: usize = 20_000;
/// How many of the best are tried.
const MAX_TRIES: usize = 6;
/// The most operands of a chain that is built greedily.
const MAX_CHAIN: usize = 12;

impl Deducer<'_> {
    /// The terms of at most some size that could be an operand.
    fn operands(&mut self, peel: &Peel, class: usize, goal: &[Wanted], size: usize) -> Vec<Choice> {
        let shelf = &self.bank.shelves[class];
        // The bits that an operand must keep: the ones for `and`, and the zeros for `or`.
        let kept = |wanted: &Wanted| match peel.op {
            Op::And => Wanted { value: wanted.value, mask: wanted.value },
            _ => Wanted { value: 0, mask: wanted.mask & !wanted.value },
        };
        let count = shelf.count_within(size);
        let mut seen = 0;
        let entries =
            shelf.scan(self.bank.kernel, count, kept(&goal[0]).mask, kept(&goal[0]).value).inspect(|_| seen += 1);
        let keeps_all = |&entry: &usize| goal.iter().zip(shelf.row(entry)).all(|(it, &value)| kept(it).is_met(value));
        let mut operands: Vec<Choice> = entries.filter(keeps_all).take(MAX_OPERANDS).map(Choice::Entry).collect();
        self.spend(count as u64 / SCANNED_PER_STEP + seen);
        if self.bank.space.classes[class].has_any_constant {
            let bits = goal.iter().fold(0, |bits, wanted| bits | kept(wanted).mask);
            operands.push(Choice::Constant(if peel.op == Op::And { bits } else { !bits & peel.width.mask() as u64 }));
        }
        operands
    }

    /// How many bits of a goal an operand settles.
    fn settled(&self, peel: &Peel, choice: Choice, goal: &[Wanted]) -> u32 {
        let flip = if peel.op == Op::And { u64::MAX } else { 0 };
        let bits = |(lane, wanted): (usize, &Wanted)| (self.value(peel.other, choice, lane) ^ flip) & wanted.mask;
        goal.iter().enumerate().map(|lane| bits(lane).count_ones()).sum()
    }

    /// The operands that settle the most. A small term that settles more than all before it is among them, since the largest
    /// often settle a few more bits by chance.
    fn best_operands(&mut self, peel: &Peel, operands: &[Choice], goal: &[Wanted]) -> Vec<Choice> {
        self.spend(2 * operands.len() as u64);
        let mut scored: Vec<(u32, Choice)> = operands.iter().map(|&it| (self.settled(peel, it, goal), it)).collect();
        let mut record = 0;
        let sets_record = |&mut (score, _): &mut (u32, Choice)| {
            let is_record = score > record;
            record = record.max(score);
            is_record
        };
        let mut best: Vec<(u32, Choice)> = scored.extract_if(.., sets_record).collect();
        best.reverse();
        best.truncate(MAX_TRIES);
        scored.sort_by_key(|&(score, _)| Reverse(score));
        best.extend(scored.into_iter().take(MAX_TRIES / 2));
        best.into_iter().filter(|&(score, _)| score > 0 && 8 * score >= record).map(|(_, choice)| choice).collect()
    }

    /// Tries an `and` or an `or` at the top of a goal. It may spend about what the other operators did at this depth.
    pub(super) fn by_slices(&mut self, peel: &Peel, goal: &[Wanted], depth: usize) -> bool {
        let Other::Class(class) = peel.other else { return false };
        let shelf = &self.bank.shelves[class];
        let is_top = self.path.iter().all(|(above, _)| matches!(above.other, Other::Fixed(_)));
        let operands = self.operands(peel, class, goal, if is_top { self.bank.size } else { depth });
        let best = self.best_operands(peel, &operands, goal);
        let scans = shelf.origins.len() as u64 / SCANNED_PER_STEP + 100;
        let share = (4 * shelf.count_within(depth - 1) as u64 * depth as u64).max(2 * scans);
        let outer_limit = self.limit;
        let is_over = best.into_iter().any(|choice| {
            self.limit = outer_limit.min(self.steps + share);
            (0..depth).any(|rest| self.descend(peel, choice, goal, rest))
        });
        self.limit = outer_limit;
        is_over || (is_top && depth > self.bank.size && peel.sought == class && self.by_chain(peel, &operands, goal))
    }

    /// Covers the goal greedily with as many operands as it takes.
    fn by_chain(&mut self, peel: &Peel, operands: &[Choice], goal: &[Wanted]) -> bool {
        let (length, mut goal) = (self.path.len(), goal.to_vec());
        let mut is_over = false;
        for _ in 0..MAX_CHAIN {
            let Some(&choice) = self.best_operands(peel, operands, &goal).first() else { break };
            let Some(inner) = self.inner(peel, choice, &goal) else { break };
            self.path.push((*peel, choice));
            goal = inner.to_vec();
            is_over = self.look_up(peel.sought, &goal);
            if is_over {
                break;
            }
        }
        self.path.truncate(length);
        is_over
    }
}
