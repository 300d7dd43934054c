//! Steps of a function, with the pure instructions that they need, as the body of a function of their own.

use super::Side;
use super::chain::{Region, Step, dead, is_pure, is_static_alloca, phis};
use super::piece::with_operands;
use crate::llvm::{Block, Function, Instruction, Kind, Value, without_hints};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;

const DEAD: &str = "%dead";

/// A value that is there once the steps have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// An instruction's operand, by its position.
    Operand(Value, usize),
    Value(Value),
    /// What a phi is given by the last step, which is a region that leads to it. It is poison after another exit.
    Incoming(Value),
    /// Whether the last step, a condition, takes the second of its exits.
    SecondExit,
}

pub struct CutWriter<'a> {
    side: Side<'a>,
    steps: &'a [&'a Step],
    /// What stands for a value that is not computed here.
    input: &'a dyn Fn(Value) -> Option<String>,
    /// Whether to say of each integer load that it gives no poison.
    pub loads_are_defined: bool,
    /// What stands for single operands, by their users and positions. No proof has any.
    pub replaced: FxHashMap<(Value, usize), String>,
    /// The number of the step that has each of these instructions or phis.
    owner: FxHashMap<Value, usize>,
    needed: FxHashSet<Value>,
    /// Names go by the order of the text, so that equal cuts of different functions are equal texts.
    numbers: FxHashMap<Value, usize>,
    written: FxHashSet<Value>,
    body: String,
}

/// The one operand of a phi that is only a copy.
pub(super) fn copied(function: &Function, value: Value) -> Option<usize> {
    let phi = &function[value];
    let (from, others) = function.cfg.predecessors[phi.block].split_first().filter(|_| phi.is_phi())?;
    phi.targets.iter().position(|listed| listed == from).filter(|_| others.iter().all(|other| other == from))
}

/// The blocks from the dominator of a phi's block to that block, if they have no loop and no switch.
///
/// The phi is then a tree of selects over their branches, wherever it is used. None of these blocks can run again
/// before such a use unless the phi does too, so the conditions and the operands on the way that was taken still hold.
pub(super) fn forks(function: &Function, phi: Value) -> Option<Vec<Block>> {
    const MAX_FORKS: usize = 24;
    let join = Some(function[phi].block).filter(|_| function[phi].is_phi() && function[phi].width().is_some())?;
    let blocks = function.cfg.blocks_from_dominator(join, MAX_FORKS)?;
    blocks.iter().all(|&block| matches!(function.terminator(block).kind, Kind::Branch)).then_some(blocks)
}

/// What a phi reads as a tree of selects.
pub(super) fn selected_from(function: &Function, phi: Value, forks: &[Block]) -> Vec<Value> {
    let ways = function[phi].targets.iter().zip(&function[phi].operands);
    let operands = ways.filter(|(from, _)| forks.contains(from)).filter_map(|(_, operand)| operand.value());
    operands.chain(forks.iter().flat_map(|&block| function.terminator(block).uses())).collect()
}

impl<'a> CutWriter<'a> {
    /// The steps run in this order, and each dominates the next.
    pub fn new(side: Side<'a>, steps: &'a [&'a Step], input: &'a dyn Fn(Value) -> Option<String>) -> Self {
        let function = side.function;
        let mut owner = FxHashMap::default();
        for (number, step) in steps.iter().enumerate() {
            owner.extend(step.values(function).into_iter().map(|value| (value, number)));
            if let Step::Region(region) = step {
                let owned = region.exits.iter().filter(|&&exit| region.owns(function, exit));
                owner.extend(owned.flat_map(|&exit| phis(function, exit)).map(|phi| (phi, number)));
            }
        }
        CutWriter {
            side,
            steps,
            input,
            loads_are_defined: false,
            replaced: FxHashMap::default(),
            owner,
            needed: FxHashSet::default(),
            numbers: FxHashMap::default(),
            written: FxHashSet::default(),
            body: String::new(),
        }
    }

    fn function(&self) -> &'a Function {
        self.side.function
    }

    fn text(&self) -> &'a str {
        self.side.module.text_of(self.side.function)
    }

    /// The positions of a phi's operands that come from a region, or into it.
    fn ways(region: &Region, phi: &Instruction, is_exit: bool) -> Vec<usize> {
        let is_way = |from: Block| region.has_edges_from(from) || (!is_exit && from == region.from);
        (0..phi.targets.len()).filter(|&at| is_way(phi.targets[at])).collect()
    }

    /// The values that one reads. `None` if it cannot be computed here.
    fn reads(&self, value: Value) -> Option<Vec<Value>> {
        let instruction = &self.function()[value];
        let positions = match self.owner.get(&value).map(|&number| self.steps[number]) {
            Some(Step::Region(region)) if instruction.is_phi() => {
                Self::ways(region, instruction, !region.blocks.contains(&instruction.block))
            }
            None if instruction.is_phi() => match copied(self.function(), value) {
                Some(at) => vec![at],
                None => return Some(selected_from(self.function(), value, &forks(self.function(), value)?)),
            },
            None if !is_pure(instruction) && !is_static_alloca(instruction) => return None,
            _ => (0..instruction.operands.len()).collect(),
        };
        Some(
            positions
                .into_iter()
                .filter(|&at| !self.replaced.contains_key(&(value, at)))
                .filter_map(|at| instruction.operands[at].value())
                .collect(),
        )
    }

    fn need(&mut self, mut pending: Vec<Value>) -> Option<()> {
        while let Some(value) = pending.pop() {
            if (self.input)(value).is_none() && self.needed.insert(value) {
                pending.extend(self.reads(value)?);
            }
        }
        Some(())
    }

    fn name(&mut self, value: Value) -> String {
        if let Some(name) = (self.input)(value) {
            return name;
        }
        if !self.owner.contains_key(&value)
            && let Some(at) = copied(self.function(), value)
        {
            return self.operand(value, at);
        }
        let next = self.numbers.len();
        format!("%v{}", self.numbers.entry(value).or_insert(next))
    }

    fn operand(&mut self, user: Value, at: usize) -> String {
        let instruction = &self.function()[user];
        match instruction.operands[at].value() {
            Some(value) => self.name(value),
            None => self.text()[instruction.operand_spans[at].clone()].to_owned(),
        }
    }

    fn line(&mut self, line: &str) {
        writeln!(self.body, "  {line}").expect("it is a string");
    }

    fn start_block(&mut self, label: &str) {
        writeln!(self.body, "{}:", &label[1..]).expect("it is a string");
    }

    fn instruction(&mut self, value: Value, label: impl Fn(Block) -> String) {
        let instruction = &self.function()[value];
        let mut operands: Vec<Option<String>> = Vec::new();
        for (at, operand) in instruction.operands.iter().enumerate() {
            operands
                .push(self.replaced.get(&(value, at)).cloned().or_else(|| operand.value().map(|used| self.name(used))));
        }
        let own_name = self.name(value);
        let mut line =
            without_hints(&with_operands(self.text(), instruction, &own_name, |at| operands[at].take(), label));
        if self.loads_are_defined && matches!(instruction.kind, Kind::Load { .. }) && instruction.width().is_some() {
            line += ", !noundef !{}";
        }
        self.line(&line);
    }

    /// Writes a phi as selects. It is poison on a way that does not lead to it.
    fn selects(&mut self, phi: Value, forks: &[Block]) {
        let function = self.function();
        let (name, ty, join) = (self.name(phi), &function[phi].ty, function[phi].block);
        let mut onward: FxHashMap<Block, String> = FxHashMap::default();
        for (position, &block) in forks.iter().enumerate().rev() {
            let branch = function.blocks[block].terminator;
            let way = function[phi].targets.iter().position(|&from| from == block);
            let mut arm = |to: &Block| match way {
                Some(at) if *to == join => self.operand(phi, at),
                _ => onward.get(to).cloned().unwrap_or_else(|| "poison".to_owned()),
            };
            let arms: Vec<String> = function[branch].targets.iter().map(&mut arm).collect();
            let (yes, no) = (&arms[0], &arms[arms.len() - 1]);
            let test = if arms.len() == 2 { self.operand(branch, 0) } else { "true".to_owned() };
            let own = if position == 0 { name.clone() } else { format!("{name}.{position}") };
            self.line(&format!("{own} = select i1 {test}, {ty} {yes}, {ty} {no}"));
            onward.insert(block, own);
        }
    }

    /// Writes the instructions outside all steps that some values need, operands first.
    fn write_loose(&mut self, values: Vec<Value>) {
        let mut pending: Vec<(Value, bool)> = values.into_iter().rev().map(|value| (value, false)).collect();
        while let Some((value, has_operands)) = pending.pop() {
            let function = self.function();
            if has_operands && !function[value].is_phi() {
                self.instruction(value, |_| String::new());
            } else if has_operands && copied(function, value).is_none() {
                self.selects(value, &forks(function, value).expect("it has reads"));
            } else if self.needed.contains(&value) && !self.owner.contains_key(&value) && self.written.insert(value) {
                pending.push((value, true));
                pending.extend(self.reads(value).into_iter().flatten().rev().map(|read| (read, false)));
            }
        }
    }

    /// The label of a block of a region, as a phi names it.
    fn label(number: usize, region: &Region, block: Block) -> String {
        let position = region.blocks.iter().position(|&own| own == block);
        position.map_or_else(|| format!("%s{number}"), |position| format!("%s{number}.{position}"))
    }

    fn phi(&mut self, name: &str, phi: Value, number: usize, region: &Region, is_exit: bool) -> Option<()> {
        let instruction = &self.function()[phi];
        let mut ways = Vec::new();
        for at in Self::ways(region, instruction, is_exit) {
            let from = instruction.targets[at];
            // A switch may have several edges into a loop, and the jump that stands for it has one.
            let way = format!("[ {}, {} ]", self.operand(phi, at), Self::label(number, region, from));
            if region.has_edges_from(from) || !ways.contains(&way) {
                ways.push(way);
            }
        }
        let before_ways = &self.text()[instruction.span.start..instruction.operand_spans[0].start];
        let (_, ty) = before_ways[..before_ways.rfind('[')?].rsplit_once("phi ")?;
        self.line(&format!("{name} = phi {ty}{}", ways.join(", ")));
        Some(())
    }

    fn region_blocks(&mut self, number: usize, region: &Region) -> Option<()> {
        let function = self.function();
        let target = |to: Block| match region.exits.iter().position(|&exit| exit == to) {
            Some(exit) => format!("%s{number}.exit{exit}"),
            None if dead(function, to).is_some() || !region.blocks.contains(&to) => DEAD.to_owned(),
            None => Self::label(number, region, to),
        };
        self.line(&format!("br label %s{number}"));
        self.start_block(&format!("%s{number}"));
        match region.branch {
            Some(branch) => self.instruction(branch, target),
            None => self.line(&format!("br label %s{number}.0")),
        }
        for &block in &region.blocks {
            self.start_block(&Self::label(number, region, block));
            for value in function.blocks[block].values() {
                if !self.needed.contains(&value) {
                } else if function[value].is_phi() {
                    let name = self.name(value);
                    self.phi(&name, value, number, region, false)?;
                } else {
                    self.instruction(value, target);
                }
            }
        }
        Some(())
    }

    /// `incoming` are the phis whose [`Wanted::Incoming`] is asked for.
    fn region_exits(&mut self, number: usize, region: &Region, incoming: &[Value]) -> Option<()> {
        let function = self.function();
        let has_two = region.exits.len() == 2;
        for (position, &exit) in region.exits.iter().enumerate() {
            self.start_block(&format!("%s{number}.exit{position}"));
            for phi in phis(function, exit) {
                if self.needed.contains(&phi) && self.owner.get(&phi) == Some(&number) {
                    let name = self.name(phi);
                    self.phi(&name, phi, number, region, true)?;
                }
                if let Some(at) = incoming.iter().position(|&wanted| wanted == phi) {
                    self.phi(
                        &format!("%incoming{at}{}", if has_two { ".there" } else { "" }),
                        phi,
                        number,
                        region,
                        true,
                    )?;
                }
            }
            if has_two {
                self.line(&format!("br label %s{number}.end"));
            }
        }
        if has_two {
            let [first, second] = [0, 1].map(|position| format!("%s{number}.exit{position}"));
            self.start_block(&format!("%s{number}.end"));
            self.line(&format!("%second{number} = phi i1 [ false, {first} ], [ true, {second} ]"));
            for (at, &phi) in incoming.iter().enumerate() {
                let (there, other) =
                    if function[phi].block == region.exits[0] { (&first, &second) } else { (&second, &first) };
                let ty = function[phi].ty.spelling()?;
                self.line(&format!("%incoming{at} = phi {ty} [ %incoming{at}.there, {there} ], [ poison, {other} ]"));
            }
        }
        Some(())
    }

    /// Whether the steps leave the function, so that the body returns what the function does.
    pub fn leaves(&self) -> bool {
        match self.steps.last() {
            Some(Step::Region(region)) => region.exits.is_empty(),
            Some(Step::Single(last)) => self.function().blocks[self.function()[*last].block].terminator == *last,
            None => false,
        }
    }

    /// The blocks of the body, and an operand for each wanted value. Unless it [leaves](Self::leaves), the last block has
    /// no terminator yet. `None` if it would read something that is neither an input nor computed by the steps.
    pub fn write(mut self, wanted: &[Wanted]) -> Option<(String, Vec<String>)> {
        let function = self.function();
        let mut results = Vec::new();
        let mut incoming = Vec::new();
        let mut read_by_last = Vec::new();
        for &wanted in wanted {
            match (wanted, self.steps.last()) {
                (Wanted::Operand(user, at), _) => results.extend(function[user].operands[at].value()),
                (Wanted::Value(value), _) => results.push(value),
                (Wanted::Incoming(phi), Some(Step::Region(region))) if region.exits.contains(&function[phi].block) => {
                    let ways = Self::ways(region, &function[phi], true);
                    read_by_last.extend(ways.into_iter().filter_map(|at| function[phi].operands[at].value()));
                    incoming.push(phi);
                }
                (Wanted::SecondExit, Some(Step::Region(region))) if region.exits.len() == 2 => {}
                _ => return None,
            }
        }
        let does_more = |value: &Value| {
            let instruction = &function[*value];
            !is_pure(instruction) && !instruction.is_phi() && !instruction.is_debug()
        };
        self.need(self.owner.keys().copied().filter(does_more).chain(results.clone()).collect())?;
        self.need(read_by_last.clone())?;

        self.body += "entry:\n";
        let mut locals: Vec<Value> = self.needed.iter().copied().filter(|&v| is_static_alloca(&function[v])).collect();
        locals.sort_unstable();
        self.write_loose(locals);
        for (number, &step) in self.steps.iter().enumerate() {
            let is_last = number + 1 == self.steps.len();
            let mut own: Vec<Value> =
                self.needed.iter().copied().filter(|v| self.owner.get(v) == Some(&number)).collect();
            own.sort_unstable();
            let mut reads: Vec<Value> = own.iter().flat_map(|&value| self.reads(value)).flatten().collect();
            if is_last {
                reads.append(&mut read_by_last);
            }
            self.write_loose(reads);
            match step {
                Step::Single(value) if own.contains(value) => self.instruction(*value, |_| String::new()),
                Step::Single(_) => {}
                Step::Region(region) => {
                    self.region_blocks(number, region)?;
                    self.region_exits(number, region, if is_last { &incoming } else { &[] })?;
                }
            }
        }
        self.write_loose(results);

        let mut operands = Vec::new();
        for &wanted in wanted {
            operands.push(match wanted {
                Wanted::Operand(user, at) => self.operand(user, at),
                Wanted::Value(value) => self.name(value),
                Wanted::Incoming(phi) => format!("%incoming{}", incoming.iter().position(|&known| known == phi)?),
                Wanted::SecondExit => format!("%second{}", self.steps.len() - 1),
            });
        }
        Some((self.body, operands))
    }

    /// A function's text. `rest` ends the last block of `body`.
    pub fn define(header: &str, body: &str, rest: &str) -> String {
        format!("define {header} {{\n{body}{rest}{}:\n  unreachable\n}}\n", &DEAD[1..])
    }
}
