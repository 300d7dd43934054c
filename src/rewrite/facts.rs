//! Facts about every value of a function, through phis and round loops.
//!
//! They are found optimistically: a loop's phi starts with what its first value has, and loses facts until nothing
//! changes. Those that a change rests on are proved when the change is checked.

use crate::engine::analysis::{Bits, Facts, Known, Word};
use crate::ir::{Constraints, Dag, Node, Op, Width};
use crate::llvm::{Function, Instruction, Kind, Operand, Value};
use cranelift_entity::SecondaryMap;

/// After this many changes a loop's phi keeps only its low known bits, and after twice as many nothing.
const CHANGES_BEFORE_WIDENING: u8 = 4;
/// After this many passes no loop's phi keeps anything.
const MAX_PASSES: usize = 40;

pub(super) struct FunctionFacts<'f> {
    function: &'f Function,
    /// `None` for a value that is not an integer, or that has only ever been poison.
    facts: SecondaryMap<Value, Option<Facts>>,
}

pub(super) struct Operation<'f> {
    pub op: Op,
    pub operands: &'f [Operand],
}

/// The operator and operands that give the value of a logic instruction.
pub(super) fn operation<'f>(function: &'f Function, instruction: &'f Instruction) -> Option<Operation<'f>> {
    match &instruction.kind {
        _ if !instruction.is_logic || instruction.is_freeze() => None,
        Kind::Op(op, _) => Some(Operation { op: *op, operands: &instruction.operands }),
        Kind::ExtractValue(path) => {
            let pair = &function[instruction.uses().next()?];
            let Kind::WithOverflow(bit) = pair.kind else { return None };
            Some(Operation { op: if path[..] == [0] { bit.overflow_base()? } else { bit }, operands: &pair.operands })
        }
        _ => None,
    }
}

impl<'f> FunctionFacts<'f> {
    pub fn of(function: &'f Function) -> Self {
        let mut all = FunctionFacts { function, facts: SecondaryMap::new() };
        let mut changes: SecondaryMap<Value, u8> = SecondaryMap::new();
        let has_loop = function.cfg.has_loop();
        for pass in 0.. {
            let mut changed = false;
            for value in function.parameters().chain(function.reachable()) {
                let instruction = &function[value];
                let mut facts = instruction.width().and_then(|width| all.transfer(instruction, width));
                let is_recurrence =
                    instruction.is_logic && instruction.is_phi() && function.cfg.heads_loop(instruction.block);
                if let (true, Some(new)) = (is_recurrence, facts) {
                    let joined = all.facts[value].map_or(new, |old| old.join(&new));
                    changes[value] = changes[value].saturating_add(u8::from(Some(joined) != all.facts[value]));
                    facts = Some(widened(joined, if pass < MAX_PASSES { changes[value] } else { u8::MAX }));
                }
                changed |= facts != all.facts[value];
                all.facts[value] = facts;
            }
            if !changed || !has_loop {
                break;
            }
        }
        all
    }

    pub fn operand(&self, operand: &Operand) -> Option<Facts> {
        let constant = match operand {
            Operand::Value(value) => return self.facts[*value],
            Operand::Constant(constant) => constant,
        };
        let width = constant.ty.width()?;
        Some(constant.int().map_or(Facts::nothing(width), |value| Facts::exactly(width, value)))
    }

    fn transfer(&self, instruction: &Instruction, width: Width) -> Option<Facts> {
        let join = |all: Facts, more: Facts| all.join(&more);
        let own = match (&instruction.kind, operation(self.function, instruction)) {
            (Kind::Phi, _) if instruction.is_logic => {
                let ways = instruction.targets.iter().zip(&instruction.operands);
                let taken = ways.filter(|(from, _)| self.function.cfg.is_reachable(**from));
                taken.filter_map(|(_, operand)| self.operand(operand)).reduce(join)?
            }
            (Kind::TableLoad(load), _) => {
                let entries = load.table.values.iter().map(|&value| Facts::exactly(width, value));
                entries.reduce(join).unwrap_or(Facts::nothing(width))
            }
            (_, Some(Operation { op, operands })) => {
                let operands: Vec<Facts> =
                    operands.iter().map(|operand| self.operand(operand)).collect::<Option<_>>()?;
                Facts::of(&Node::new(op, width, &[0, 1, 2]), &<Dag>::default(), |at| operands[at])
            }
            _ => Facts::nothing(width),
        };
        let both = own.meet(&Facts::stated(width, &instruction.attributes.hull()));
        Some(if both.conflict() { Facts::nothing(width) } else { both })
    }

    /// What is known of a value, not yet proved.
    pub fn get(&self, value: Value, width: Width) -> Facts {
        self.facts[value].unwrap_or(Facts::nothing(width))
    }

    pub fn constraints(&self, value: Value) -> Constraints {
        self.facts[value].map_or_else(Constraints::default, |facts| facts.to_constraints())
    }
}

/// Those of every value, as guesses for a comparison.
pub(crate) fn guessed_facts(function: &Function) -> SecondaryMap<Value, Constraints> {
    let facts = FunctionFacts::of(function);
    let mut all = SecondaryMap::new();
    for value in function.values.keys() {
        all[value] = facts.constraints(value);
    }
    all
}

/// Keeps only facts that can change a bounded number of times: known bits and the count of sign bits.
fn widened(facts: Facts, changes: u8) -> Facts {
    let (width, known) = (facts.width(), facts.known);
    let kept = match changes / CHANGES_BEFORE_WIDENING {
        0 => Bits::all(width),
        1 => (known.zeros | known.ones).low_ones(),
        _ => Bits::new(width, 0),
    };
    let mut wide =
        Facts { known: Known { zeros: known.zeros & kept, ones: known.ones & kept }, ..Facts::nothing(width) };
    if changes < CHANGES_BEFORE_WIDENING {
        wide.signed.max = facts.signed.magnitude_bits();
        wide.signed.min = !wide.signed.max;
    }
    wide.meet(&Facts::nothing(width))
}
