//! The walk over a whole function, which unrolls its loops and inlines the functions that it calls.
//!
//! It follows only the edges that a run may take, and records a [`Visit`] each time that it enters a block.

use super::decision::Test;
use super::lifetime::Marker;
use super::run::{Edge, Visit};
use super::{Frame, Lanes, Lowerer, Result, Unsupported, unsupported};
use crate::llvm::{Block, Function, Instruction, Kind, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The walk over one run of one function.
struct Walk<'f> {
    frame: Frame<'f>,
    /// The edges into each block that have not been joined yet.
    pending: SecondaryMap<Block, Vec<Edge>>,
    returns: Vec<Edge>,
    /// The values that are used outside the loop that computes them. Edges carry them as if they were phis, since two
    /// edges may leave the loop in different rounds.
    live_out: Vec<Value>,
    markers: FxHashMap<Value, Marker>,
}

pub(super) struct Run<'f> {
    pub frame: Frame<'f>,
    /// `None` if it never returns.
    pub result: Option<Lanes>,
}

fn live_out_of_loops(function: &Function) -> Vec<Value> {
    let mut found = BTreeSet::new();
    for user in function.reachable().filter(|&user| !function[user].is_debug()) {
        let mut instruction = &function[user];
        let block = instruction.block;
        // A table load reads the indices of its address itself.
        if let (Kind::TableLoad(_), Some(address)) = (&instruction.kind, instruction.uses().next()) {
            instruction = &function[address];
        }
        for (at, operand) in instruction.operands.iter().enumerate() {
            let reader = if instruction.is_phi() { instruction.targets[at] } else { block };
            if let Some(value) = operand.value()
                && let Some(header) = function.cfg.innermost_loop[function[value].block]
                && !function.cfg.loops_round(reader).any(|round| round == header)
            {
                found.insert(value);
            }
        }
    }
    found.into_iter().collect()
}

impl Walk<'_> {
    /// The values that an edge into a block carries: its phis, and then what lives on from loops.
    fn carried(&self, block: Block) -> Vec<Value> {
        let function = self.frame.function;
        let phis = function.blocks[block].values().take_while(|&value| function[value].is_phi());
        let is_earlier =
            |value: &Value| function[*value].block != block && function.cfg.dominates(function[*value].block, block);
        phis.chain(self.live_out.iter().copied().filter(is_earlier)).collect()
    }
}

impl Lowerer<'_> {
    /// The test that a branch or a switch makes. It must be the same on every read. That is required only where the
    /// branch is known to run; elsewhere a test that is not is poison.
    pub(super) fn test(&mut self, frame: &Frame, terminator: &Instruction, is_required: bool) -> Result<Test> {
        let Some(operand) = terminator.operands.first() else { return Ok(Test::None) };
        let mut value = self.operand(frame, operand)?[0];
        value = if is_required { self.require_defined(value) } else { self.build.pinned_or_poison(value) };
        Ok(match &terminator.kind {
            Kind::Switch(cases) => Test::Switch(value, cases[..].into()),
            _ => Test::Branch(value),
        })
    }

    fn leave(&mut self, walk: &mut Walk, terminator: &Instruction) -> Result<()> {
        let function = walk.frame.function;
        let test = self.test(&walk.frame, terminator, true)?;
        for arm in self.fork(test, terminator.targets.len()) {
            let to = terminator.targets[arm];
            let mut values = Vec::new();
            for value in walk.carried(to) {
                let carried = &function[value];
                if carried.block != to {
                    values.push(walk.frame.terms.get(&value).cloned().unwrap_or_default());
                    continue;
                }
                let way =
                    carried.targets.iter().position(|&from| from == terminator.block).expect("the reader checked it");
                values.push(self.operand(&walk.frame, &carried.operands[way])?);
            }
            walk.pending[to].push(self.edge(arm, values));
        }
        Ok(())
    }

    /// Lowers one instruction, and says whether the run may go on to the next.
    fn step(&mut self, walk: &mut Walk, value: Value) -> Result<bool> {
        self.check_size()?;
        let instruction = &walk.frame.function[value];
        match &instruction.kind {
            Kind::Phi => {}
            Kind::Call(call) => {
                if !self.call(&mut walk.frame, value, call)? {
                    return Ok(false);
                }
            }
            Kind::Branch | Kind::Switch(_) => self.leave(walk, instruction)?,
            Kind::Return => {
                let result = match instruction.operands.first() {
                    Some(result) => self.operand(&walk.frame, result)?,
                    None => Lanes::new(),
                };
                self.fork(Test::None, 1);
                walk.returns.push(self.edge(0, vec![result]));
            }
            Kind::Unreachable => {
                self.require_unreachable();
                self.fork(Test::None, 1);
            }
            _ => self.instruction(&mut walk.frame, value)?,
        }
        if let Some(&marker) = walk.markers.get(&value) {
            self.mark(&walk.frame, marker)?;
        }
        Ok(true)
    }

    /// Says which instruction has no model, if no deeper one has been named.
    fn placed(&self, Unsupported(what): Unsupported, function: &Function, instruction: &Instruction) -> Unsupported {
        if self.options.is_none() || what.contains(" on line ") {
            return Unsupported(what);
        }
        let text = &self.module.text_of(function)[instruction.span.clone()];
        let unnamed = match text.split_once('=') {
            Some((_, rest)) if text.starts_with('%') => rest,
            _ => text,
        };
        let opcode = format!("`{}`", unnamed.split_whitespace().next().unwrap_or(""));
        let named = if what.contains(&opcode) { what } else { format!("{what}, in the {opcode}") };
        Unsupported(format!("{named} on line {}", self.module.line(function, instruction)))
    }

    fn visit(&mut self, walk: &mut Walk, block: Block) -> Result<()> {
        let function = walk.frame.function;
        if block != Block::ENTRY {
            let edges = std::mem::take(&mut walk.pending[block]);
            if edges.is_empty() {
                return Ok(());
            }
            let merged = self.join(&edges)?;
            walk.frame.terms.extend(walk.carried(block).into_iter().zip(merged));
        }
        if self.lists_accesses() {
            *self.behaviour.listing.visits.entry(block).or_default() += 1;
        }
        for value in function.blocks[block].values() {
            if !self.step(walk, value).map_err(|what| self.placed(what, function, &function[value]))? {
                break;
            }
        }
        Ok(())
    }

    /// Visits once each block of a loop, or with `None` of the function, and runs the loops that are nested in it.
    fn visit_body(&mut self, walk: &mut Walk, header: Option<Block>) -> Result<()> {
        let cfg = &walk.frame.function.cfg;
        for &block in &cfg.order[header.map_or(0, |header| cfg.rank(header))..] {
            if cfg.innermost_loop[block] == header {
                self.visit(walk, block)?;
            } else if cfg.innermost_loop[block] == Some(block) && cfg.outer_loop[block] == header {
                self.unroll(walk, block)?;
            }
        }
        Ok(())
    }

    fn unroll(&mut self, walk: &mut Walk, header: Block) -> Result<()> {
        let Some(options) = self.options else { return unsupported("a loop") };
        let mut rounds = 0;
        let mut last_reached = None;
        while let Some(edge) = walk.pending[header].first() {
            // A round that is sure to follow the last costs nothing to prove, so only a stated limit counts it.
            let is_only_way = walk.pending[header].len() == 1 && self.visits[edge.from].test.is_decided(self.build);
            let is_certain = is_only_way && edge.path.reached == last_reached;
            if !is_certain || options.counts_every_round {
                rounds += 1;
            }
            self.behaviour.listing.may_end_early |= rounds > 1;
            if rounds > options.rounds {
                let edges = std::mem::take(&mut walk.pending[header]);
                let next = self.join(&edges)?;
                if rounds > 1 {
                    self.require_progress(&walk.frame, header, &next);
                }
                let overruns = self.reached();
                self.behaviour.overruns.push(overruns);
                self.fork(Test::None, 1);
                return Ok(());
            }
            let first_visit = self.visits.next_key();
            self.visit_body(walk, Some(header))?;
            last_reached = self.visits[first_visit].reached;
        }
        Ok(())
    }

    /// Lowers the body of a function whose parameters are bound. If it may return, the run goes on from there.
    pub(super) fn run<'f>(&mut self, frame: Frame<'f>) -> Result<Run<'f>> {
        let function = frame.function;
        if function.cfg.is_irreducible {
            return unsupported("a loop with two entries");
        }
        if self.visits.is_empty() {
            self.visits.push(Visit::default());
        }
        let mut walk = Walk {
            frame,
            pending: SecondaryMap::new(),
            returns: Vec::new(),
            live_out: live_out_of_loops(function),
            markers: self.markers(function),
        };
        self.visit_body(&mut walk, None)?;
        let result = if walk.returns.is_empty() { None } else { self.join(&walk.returns)?.pop() };
        Ok(Run { frame: walk.frame, result })
    }
}
