//! The walk over a whole function, which unrolls its loops and inlines the functions that it calls.
//!
//! It follows only the edges that a run may take, and records a *visit* each time that it enters a block. The visits
//! form a graph without loops, in which a join is a [`Decision`] over the visits since its dominator.

use super::attributes::memory_promises;
use super::decision::{Arm, Decision, Fork, Test};
use super::effects::{COUNT_WIDTH, Path, callee_name};
use super::memory::State;
use super::pointer::{CalleeLimit, Origin, Pointer};
use super::{Frame, Lanes, Lowerer, Result, Unsupported, unsupported};
use crate::ir::{Id, Width};
use crate::llvm::{Access, Block, Call, Function, Instruction, Kind, Type, Value, is_convention};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use std::collections::BTreeSet;

/// The most terms and visits that one function is unrolled to.
const MAX_TERMS: usize = 200_000;
/// The optimizer could do nothing with more.
const MAX_LISTED_TERMS: usize = 8_000;
const MAX_VISITS: usize = 20_000;
const MAX_INLINE_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VisitId(u32);
entity_impl!(VisitId, "visit");

pub(super) type Visits = PrimaryMap<VisitId, Visit>;

pub(super) struct Visit {
    dominator: Option<VisitId>,
    predecessors: Vec<VisitId>,
    reached: Option<Id>,
    test: Test,
    /// For each arm, the visit that it leads to, once there is one.
    successors: Vec<Option<VisitId>>,
}

/// An arm of a visit that a run may take, and what it carries.
#[derive(Clone)]
struct Edge {
    from: VisitId,
    arm: usize,
    path: Path,
    values: Vec<Lanes>,
}

/// The walk over one run of one function.
struct Walk<'f> {
    frame: Frame<'f>,
    /// The edges into each block that have not been joined yet.
    pending: SecondaryMap<Block, Vec<Edge>>,
    returns: Vec<Edge>,
    /// The values that are used outside the loop that computes them. Edges carry them as if they were phis, since two
    /// edges may leave the loop in different rounds.
    live_out: Vec<Value>,
}

fn live_out_of_loops(function: &Function) -> Vec<Value> {
    let mut found = BTreeSet::new();
    for user in function.reachable().filter(|&user| !function[user].is_debug()) {
        let mut instruction = &function[user];
        let block = instruction.block;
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

impl<'a> Lowerer<'a> {
    fn current(&self) -> VisitId {
        self.visits.keys().next_back().expect("the walk has started")
    }

    /// Ends the current visit with a test, and returns the arms that a run may take.
    fn fork(&mut self, test: Test, arms: usize) -> Vec<usize> {
        let constant = |id: &Id| self.build.dag[*id].constant();
        let only = match &test {
            Test::Branch(condition) => constant(condition).map(|holds| usize::from(holds == 0)),
            Test::Switch(value, cases) => {
                constant(value).map(|value| cases.iter().position(|&case| case == value).map_or(0, |at| at + 1))
            }
            Test::None => None,
        };
        let current = self.current();
        self.visits[current].test = test;
        self.visits[current].successors = vec![None; arms];
        only.map_or_else(|| (0..arms).collect(), |only| vec![only])
    }

    fn edge(&self, arm: usize, values: Vec<Lanes>) -> Edge {
        Edge { from: self.current(), arm, path: self.path, values }
    }

    /// The visits that lead to `edges` since their common dominator, which is first.
    fn visits_before(&self, edges: &[Edge]) -> Vec<VisitId> {
        let mut dominator = edges[edges.len() - 1].from;
        for edge in edges.iter().rev() {
            let mut other = edge.from;
            while other != dominator {
                let later = if other > dominator { &mut other } else { &mut dominator };
                *later = self.visits[*later].dominator.expect("only the first visit has none");
            }
        }
        let mut found = BTreeSet::from([dominator]);
        let mut pending: Vec<VisitId> = edges.iter().map(|edge| edge.from).collect();
        while let Some(visit) = pending.pop() {
            if found.insert(visit) {
                pending.extend(&self.visits[visit].predecessors);
            }
        }
        found.into_iter().collect()
    }

    fn check_size(&self) -> Result<()> {
        let max_terms = if self.lists_accesses() { MAX_LISTED_TERMS } else { MAX_TERMS };
        if self.visits.len() > MAX_VISITS || self.build.dag.len() > max_terms {
            return unsupported(format!("more than {max_terms} terms or {MAX_VISITS} blocks once it is unrolled"));
        }
        Ok(())
    }

    /// Starts a visit that `edges` lead to, and returns the values that they carry, merged.
    fn join(&mut self, edges: &[Edge]) -> Result<Vec<Lanes>> {
        self.check_size()?;
        let before = self.visits_before(edges);
        let position = |visit: VisitId| before.binary_search(&visit).ok();
        let fork = |&visit: &VisitId| {
            let arm = |to: &Option<VisitId>| to.and_then(position).map_or(Arm::Elsewhere, Arm::Fork);
            Fork {
                test: self.visits[visit].test.clone(),
                arms: self.visits[visit].successors.iter().map(arm).collect(),
            }
        };
        let mut decision = Decision(before.iter().map(fork).collect());
        let new = self.visits.next_key();
        for (way, edge) in edges.iter().enumerate() {
            decision.0[position(edge.from).expect("it leads here")].arms[edge.arm] = Arm::Join(way);
            self.visits[edge.from].successors[edge.arm] = Some(new);
        }

        let arrives = decision.arrives(self.build);
        let never = self.build.dag.truth(false);
        let reached =
            self.visits[before[0]].reached.map_or(arrives, |reached| self.build.choose(reached, arrives, never));
        self.path = self.merge_paths(&decision, edges);
        self.path.reached = Some(reached);
        let predecessors = edges.iter().map(|edge| edge.from).collect();
        self.visits.push(Visit {
            dominator: Some(before[0]),
            predecessors,
            reached: Some(reached),
            test: Test::None,
            successors: Vec::new(),
        });

        let mut merged = edges[0].values.clone();
        for (at, lanes) in merged.iter_mut().enumerate() {
            if edges.iter().any(|edge| edge.values[at] != *lanes) {
                for (lane, term) in lanes.iter_mut().enumerate() {
                    *term = decision.merge(self.build, |_, way| edges[way].values[at][lane]);
                }
            }
        }
        Ok(merged)
    }

    fn merge_paths(&mut self, decision: &Decision, edges: &[Edge]) -> Path {
        let mut path = edges[0].path;
        if edges.iter().any(|edge| edge.path.memory != path.memory) {
            let which = decision.merge(self.build, |build, way| build.dag.constant(Width::I32, way as u128));
            path.memory =
                self.build.state(State::Merge { which, memories: edges.iter().map(|edge| edge.path.memory).collect() });
        }
        let mut merge_count = |count: fn(&Path) -> Option<Id>| {
            if edges.iter().all(|edge| count(&edge.path).is_none()) {
                return None;
            }
            let zero = self.build.dag.constant(COUNT_WIDTH, 0);
            Some(decision.merge(self.build, |_, way| count(&edges[way].path).unwrap_or(zero)))
        };
        path.calls = merge_count(|path| path.calls);
        path.last_free = merge_count(|path| path.last_free);
        path
    }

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

    /// Lowers a call, and says whether it may return.
    fn call(&mut self, frame: &mut Frame, value: Value) -> Result<bool> {
        let instruction = &frame.function[value];
        let (Kind::Call(call), Some(options)) = (&instruction.kind, self.options) else { return unsupported("a call") };
        let arguments = self.call_arguments(frame, instruction, call)?;
        let name = callee_name(instruction).unwrap_or("");
        let is_trap = matches!(name, "llvm.trap" | "llvm.ubsantrap");
        let callee = self.module.function(name).filter(|callee| {
            options.inlines
                && !callee.is_interposable
                && !callee.attributes.has("null_pointer_is_valid")
                && callee.parameters().count() == arguments.len()
                && self.call_stack.len() < MAX_INLINE_DEPTH
                && !self.call_stack.contains(&name)
        });
        let result = if name.starts_with("llvm.") && !is_trap {
            self.intrinsic(name, call, &arguments)?
        } else if let Some(callee) = callee {
            let Some(result) = self.inline(callee, call, &arguments)? else { return Ok(false) };
            result
        } else {
            let (result, returns) = self.unknown_call(frame, instruction, call, &arguments)?;
            if !self.fork(Test::Branch(returns), 2).contains(&0) {
                return Ok(false);
            }
            self.join(&[self.edge(0, Vec::new())])?;
            result
        };
        let result = self.promised(&result, &instruction.ty, &instruction.attributes)?;
        frame.terms.insert(value, result);
        Ok(true)
    }

    fn callee_limit(&self, callee: &Function, call: &Call, arguments: &[Lanes]) -> CalleeLimit {
        let mut limit = CalleeLimit {
            callee: callee.name.clone(),
            first_local: self.build.objects.next_key(),
            arguments: Default::default(),
            other_memory: call.attributes.other_memory,
        };
        for ((parameter, argument), attributes) in callee.parameters().zip(arguments).zip(&call.arguments) {
            if callee[parameter].ty != Type::Pointer(0) {
                continue;
            }
            // Two arguments may point into one object.
            for object in self.build.objects_of(Pointer::of(argument)) {
                let allowed = limit.arguments.entry(object).or_insert(Access::NONE);
                *allowed = allowed.or(attributes.argument_memory.and(call.attributes.argument_memory));
            }
        }
        limit
    }

    /// Lowers a function of this module in the place of a call. Returns its result, unless it never returns.
    fn inline(&mut self, callee: &'a Function, call: &Call, arguments: &[Lanes]) -> Result<Option<Lanes>> {
        self.call_stack.push(&callee.name);
        let owner = format!("`@{}`", callee.name);
        // The call has the callee's own attributes too.
        let mut attributes = call.attributes.clone();
        attributes.others.retain(|attribute| attribute != "tail" && !is_convention(attribute));
        self.note_attributes(&attributes, &owner);
        self.behaviour.promises_about_calls.extend(memory_promises(&attributes, &owner));
        let mut frame = Frame::new(callee);
        for ((parameter, argument), attributes) in callee.parameters().zip(arguments).zip(&call.arguments) {
            let tag = self.build.fresh_tag();
            let mut argument = if callee[parameter].attributes.ranges.is_empty() {
                argument.clone()
            } else {
                self.read(argument, tag)
            };
            if attributes.noundef {
                argument = argument.into_iter().map(|lane| self.require_defined(lane)).collect();
            }
            self.bind(&mut frame, parameter, &argument, &owner)?;
            self.note_attributes(attributes, &format!("parameter {} of {owner}", parameter.index() + 1));
        }
        let limit = self.callee_limit(callee, call, arguments);
        let first_local = limit.first_local;
        self.objects.callee_limits.push(limit);
        let result = self.run(frame)?.result;
        self.objects.callee_limits.pop();
        let own = self.build.objects.iter().skip(first_local.index());
        self.objects.ended.extend(own.filter(|(_, object)| object.origin == Origin::Local).map(|(id, _)| id));
        if result.is_some() && attributes.has("noreturn") {
            let never = self.build.dag.truth(false);
            self.require(never);
        }
        self.call_stack.pop();
        Ok(result)
    }

    /// Lowers one instruction, and says whether the run may go on to the next.
    fn step(&mut self, walk: &mut Walk, value: Value) -> Result<bool> {
        self.check_size()?;
        let instruction = &walk.frame.function[value];
        match instruction.kind {
            Kind::Phi => {}
            Kind::Call(_) => return self.call(&mut walk.frame, value),
            Kind::Branch | Kind::Switch(_) => self.leave(walk, instruction)?,
            Kind::Return => {
                let result =
                    instruction.operands.first().map(|result| self.operand(&walk.frame, result)).transpose()?;
                self.fork(Test::None, 1);
                walk.returns.push(self.edge(0, vec![result.unwrap_or_default()]));
            }
            Kind::Unreachable => {
                let never = self.build.dag.truth(false);
                self.require(never);
                self.fork(Test::None, 1);
            }
            _ => self.instruction(&mut walk.frame, value)?,
        }
        Ok(true)
    }

    /// Says which instruction has no model, if no deeper one has been named.
    fn placed(&self, Unsupported(what): Unsupported, function: &Function, instruction: &Instruction) -> Unsupported {
        if self.options.is_none() || what.contains(" on line ") {
            return Unsupported(what);
        }
        let text = &self.module.text_of(function)[instruction.span.clone()];
        let opcode = text.split_once('=').filter(|_| text.starts_with('%')).map_or(text, |(_, rest)| rest);
        let opcode = format!("`{}`", opcode.split_whitespace().next().unwrap_or(""));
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
            let visit = &self.visits[edge.from];
            let is_certain = walk.pending[header].len() == 1
                && edge.path.reached == last_reached
                && !matches!(visit.test, Test::Branch(id) | Test::Switch(id, _) if self.build.dag[id].constant().is_none());
            if !is_certain || options.counts_every_round {
                rounds += 1;
            }
            self.behaviour.listing.may_end_early |= rounds > 1;
            if rounds > options.rounds {
                let edges = std::mem::take(&mut walk.pending[header]);
                self.join(&edges)?;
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
            self.visits.push(Visit {
                dominator: None,
                predecessors: Vec::new(),
                reached: None,
                test: Test::None,
                successors: Vec::new(),
            });
        }
        let mut walk =
            Walk { frame, pending: SecondaryMap::new(), returns: Vec::new(), live_out: live_out_of_loops(function) };
        self.visit_body(&mut walk, None)?;
        let result = if walk.returns.is_empty() { None } else { self.join(&walk.returns)?.pop() };
        Ok(Run { frame: walk.frame, result })
    }
}

pub(super) struct Run<'f> {
    pub frame: Frame<'f>,
    /// `None` if it never returns.
    pub result: Option<Lanes>,
}
