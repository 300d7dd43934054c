//! A window into a function: the logic behind one value, and some of the conditions under which it runs.

use super::decision::{Arm, Decision, Fork};
use super::{Frame, Lowerer, Result, Role, unsupported};
use crate::ir::{Id, Input, Width};
use crate::llvm::{Block, Function, Value};

/// The most blocks between a phi and its dominator, if it is to be read as selects.
const MAX_BLOCKS: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub value: Value,
    /// Whether its meaning is included. If not, it is an input.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// The run came along the only edge into this block.
    Entered(Block),
    /// The run passed this call of `llvm.assume`.
    Assumed(Value),
}

#[derive(Clone, Debug)]
pub struct Window {
    pub root: Value,
    /// Operands come before their users.
    pub members: Vec<Member>,
    pub conditions: Vec<Condition>,
}

impl Lowerer<'_> {
    /// The way through `blocks`, which are in order and hold no loop, to `join`. `way` numbers the edges into it.
    fn decision(
        &mut self,
        frame: &Frame,
        blocks: &[Block],
        join: Block,
        way: impl Fn(Block) -> Option<usize>,
    ) -> Result<Decision> {
        let mut forks = Vec::new();
        for &from in blocks {
            let terminator = frame.function.blocks[from].terminator;
            if !frame.function.is_scalar_branch(terminator) {
                return unsupported("a way to a phi that is not a branch");
            }
            let arm = |&to: &Block| match blocks[1..].iter().position(|&block| block == to) {
                Some(at) => Arm::Fork(at + 1),
                None if to == join => way(from).map_or(Arm::Elsewhere, Arm::Join),
                None => Arm::Elsewhere,
            };
            let terminator = &frame.function[terminator];
            forks.push(Fork {
                test: self.test(frame, terminator, false)?,
                arms: terminator.targets.iter().map(arm).collect(),
            });
        }
        Ok(Decision { forks })
    }

    fn phi(&mut self, frame: &Frame, phi: Value) -> Result<Id> {
        let instruction = &frame.function[phi];
        let Some(blocks) = frame.function.cfg.blocks_from_dominator(instruction.block, MAX_BLOCKS) else {
            return unsupported("a phi that a loop leads to");
        };
        let way = |from: Block| instruction.targets.iter().position(|&listed| listed == from);
        let decision = self.decision(frame, &blocks, instruction.block, way)?;
        // The latest block first, as the decision takes them.
        let mut incoming = vec![None; instruction.operands.len()];
        for at in blocks.iter().rev().filter_map(|&from| way(from)) {
            incoming[at] = Some(self.operand(frame, &instruction.operands[at])?[0]);
        }
        Ok(decision.merge(self.build, |_, way| incoming[way].expect("it comes from one of the blocks")))
    }

    fn condition(&mut self, frame: &Frame, condition: Condition) -> Result<Id> {
        match condition {
            Condition::Assumed(assume) => Ok(self.operand(frame, &frame.function[assume].operands[0])?[0]),
            Condition::Entered(block) => {
                let from = &frame.function.cfg.predecessors[block];
                Ok(self.decision(frame, from, block, |_| Some(0))?.arrives(self.build))
            }
        }
    }

    /// Lowers a window. `input` describes each member that is not open. What is required by the time that the root has
    /// been computed joins [`Lowerer::behaviour`].
    pub fn window<'f>(
        &mut self,
        function: &'f Function,
        window: &Window,
        input: impl Fn(Value, Width) -> Input,
    ) -> Result<Frame<'f>> {
        let mut frame = Frame::new(function);
        for &Member { value, is_open } in &window.members {
            let instruction = &function[value];
            if !is_open && let Some(width) = instruction.width() {
                frame.terms.insert(value, [self.build.input(input(value, width), Role::Data)].into());
                continue;
            }
            if !instruction.is_logic {
                return unsupported("a member that is not logic");
            }
            if instruction.is_phi() {
                let term = self.phi(&frame, value)?;
                frame.terms.insert(value, [term].into());
                continue;
            }
            let required_before = self.behaviour.requires.len();
            self.instruction(&mut frame, value)?;
            // An arm of a phi may not have run, so what it requires is not known to hold.
            if value != window.root && !function.precedes(value, window.root) {
                self.behaviour.requires.truncate(required_before);
            }
        }
        for &condition in &window.conditions {
            let holds = self.condition(&frame, condition)?;
            self.require(holds);
        }
        Ok(frame)
    }
}
