//! Pieces of several blocks: loops, and branches that choose among several values at once.

use super::{Finder, MAX_INPUTS, MAX_RESULTS};
use crate::check::{Piece, may_be_in_piece};
use crate::llvm::{Block, Kind, Value};
use std::collections::BTreeMap;

const MAX_INSTRUCTIONS: usize = 150;

impl Finder<'_> {
    /// The instructions of some blocks, debug records aside.
    fn code_of(&self, blocks: &[Block]) -> Vec<Value> {
        let values = blocks.iter().flat_map(|&block| self.function.blocks[block].values());
        values.filter(|&value| !self.function[value].is_debug()).collect()
    }

    /// The piece from the branch of `start` up to the first block that all ways come to and that `may_be_exit`, given the
    /// blocks so far.
    fn branches_from(&self, start: Block, may_be_exit: impl Fn(Block, &[Block]) -> bool) -> Option<Piece> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let may_be_inside = |block: Block| {
            let mut values = function.blocks[block].values();
            block != start && cfg.dominates(start, block) && values.all(|value| may_be_in_piece(&function[value]))
        };
        let mut blocks = Vec::new();
        let mut size = 0;
        // The blocks that the piece leads to so far, by rank.
        let mut ahead: BTreeMap<usize, Block> = BTreeMap::new();
        let mut latest = start;
        let exit = loop {
            let targets = function.terminator(latest).targets.iter().filter(|to| !blocks.contains(*to));
            ahead.extend(targets.map(|&to| (cfg.rank(to), to)));
            let (_, &first) = ahead.first_key_value()?;
            if ahead.len() == 1 && may_be_exit(first, &blocks) {
                break first;
            }
            latest = ahead.values().copied().find(|&block| may_be_inside(block))?;
            ahead.remove(&cfg.rank(latest));
            blocks.push(latest);
            size += self.code_of(&[latest]).len();
            if size > MAX_INSTRUCTIONS {
                return None;
            }
        };
        let inner = self.code_of(&blocks).into_iter().collect();
        let head = self.slice(start, &[function.blocks[start].terminator], &inner, |value| self.is_scalar_logic(value));
        Some(self.with_context(Piece { head, blocks, exit: Some(exit), context: Vec::new() }))
    }

    /// Whether a value is a phi that starts at a constant, or a constant step from one.
    fn is_counter(&self, value: Value) -> bool {
        let function = self.function;
        let has_constant = |value: Value| function[value].operands.iter().any(|operand| operand.int().is_some());
        let is_counting_phi = |value: Value| function[value].is_phi() && has_constant(value);
        is_counting_phi(value) || (has_constant(value) && function[value].uses().all(is_counting_phi))
    }

    /// Whether a piece's loops may unroll to accesses at constant offsets: they have none, or test only counters.
    fn may_have_fixed_accesses(&self, piece: &Piece) -> bool {
        let function = self.function;
        let mut looping = piece.blocks.clone();
        looping
            .retain(|&block| function.cfg.innermost_loop[block].is_some_and(|header| piece.blocks.contains(&header)));
        let code = self.code_of(&looping);
        if !code.iter().any(|&value| matches!(function[value].kind, Kind::Load { .. } | Kind::Store { .. })) {
            return true;
        }
        let branches = code.iter().filter(|&&value| function.is_scalar_branch(value));
        let tests = branches.flat_map(|&branch| function[branch].uses());
        tests.flat_map(|test| function[test].uses()).all(|tested| self.is_counter(tested))
    }

    /// A loop, with the test that skips it if there is one.
    fn loop_at(&self, header: Block) -> Option<Piece> {
        let cfg = &self.function.cfg;
        let is_past_loop = |exit: Block, blocks: &[Block]| {
            blocks.contains(&header) && !cfg.loops_round(exit).any(|outer| blocks.contains(&outer))
        };
        let before = cfg.dominator[header]?;
        let is_preheader = self.function.terminator(before).targets.len() == 1 && cfg.predecessors[before].len() == 1;
        let guard = if is_preheader { cfg.dominator[before] } else { None };
        let mut pieces = guard.into_iter().chain([before]).filter_map(|start| self.branches_from(start, is_past_loop));
        pieces.find(|piece| self.may_have_fixed_accesses(piece))
    }

    /// The branches that lead to a few phis, if they only compute, and from few inputs.
    fn join_at(&self, join: Block) -> Option<Piece> {
        let function = self.function;
        let phis: Vec<Value> = function.blocks[join].values().take_while(|&value| function[value].is_phi()).collect();
        if !(2..=MAX_RESULTS).contains(&phis.len()) {
            return None;
        }
        let piece = self.branches_from(function.cfg.dominator[join]?, |exit, _| exit == join)?;
        let code = [piece.head.clone(), self.code_of(&piece.blocks), phis].concat();
        let only_computes = code.iter().all(|&value| function[value].is_logic || function.is_scalar_branch(value));
        let has_loop = piece.blocks.iter().any(|&block| function.cfg.heads_loop(block));
        if only_computes && !has_loop && self.inputs(&code).len() <= MAX_INPUTS { Some(piece) } else { None }
    }

    /// The loops, outer ones first, and then the joins.
    pub(super) fn branching_pieces(&self) -> Vec<Piece> {
        let cfg = &self.function.cfg;
        // A block that is never reached may still name the blocks that would go.
        if cfg.is_irreducible || cfg.order.len() != self.function.blocks.len() {
            return Vec::new();
        }
        let (headers, others): (Vec<Block>, Vec<Block>) = cfg.order.iter().partition(|&&block| cfg.heads_loop(block));
        let loops = headers.into_iter().filter_map(|header| self.loop_at(header));
        loops.chain(others.into_iter().filter_map(|block| self.join_at(block))).collect()
    }
}
