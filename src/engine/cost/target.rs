//! A target's tables, and the price of one node.

use super::fold::Fold;
use super::machine::{Abilities, Machine};
use super::shape::Shape;
use super::table::{Price, Prices, register};
use crate::ir::{Node, Op, Width};
use std::sync::Arc;

/// What to make small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Objective {
    /// Instructions
    #[default]
    Size,
    /// Cycles on the longest path
    Latency,
}

/// An operator with its operands in registers. Prices go by the width of the last operand.
#[derive(Clone, Debug)]
pub(super) struct RegisterForm {
    /// For a cast, the width of the result.
    pub to: Option<Width>,
    pub prices: Prices,
}

/// An operator with a constant that the instruction holds, so that it need not be built.
#[derive(Clone, Debug)]
pub(super) struct ImmediateForm {
    pub shape: Shape,
    pub prices: Prices,
}

/// All that a target says of one operator.
#[derive(Clone, Debug, Default)]
pub(super) struct Operator {
    pub in_registers: Vec<RegisterForm>,
    pub constant_last: Vec<ImmediateForm>,
    pub constant_first: Vec<ImmediateForm>,
    /// Those that have this operator at their root.
    pub folds: Vec<Fold>,
}

/// The cheapest instruction for a node.
pub(super) struct Instruction {
    pub price: Price,
    /// The position of the operand that it holds as an immediate.
    pub immediate: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// If the file says which it is for.
    pub machine: Option<Arc<Machine>>,
    /// The targets on which a result must not lose.
    pub stands_for: Vec<&'static Target>,
    pub objective: Objective,
    /// Of the file that it was read from.
    pub digest: blake3::Hash,
    pub(super) default: Price,
    /// Indexed by operator.
    pub(super) operators: Vec<Operator>,
    /// The ways to put a constant in a register.
    pub(super) constants: Vec<ImmediateForm>,
    /// Whether it prices constants or folds. One that does not only counts LLVM's instructions.
    pub(super) is_machine: bool,
    /// Whether it has no quick access to a word that is not aligned.
    pub needs_alignment: bool,
    /// The prices of its vector instructions, by the width of a lane.
    pub(super) vectors: Option<Box<Target>>,
}

/// How many instructions it takes to clear or fill the spare bits of a register, for an operator that reads them.
fn extension_cost(op: Op) -> u32 {
    use Op::*;
    match op {
        Add | Sub | Mul | And | Or | Xor | Shl | Select | Trunc | Freeze | Load => 0,
        AShr | SDiv | SRem | Slt | Sle | SExt | Abs | SMin | SMax | SCmp => 2,
        SAddSat | SSubSat | SShlSat | SAddO | SSubO | SMulO => 2,
        _ => 1,
    }
}

impl Target {
    /// Whether new code may use an operator. The 24-bit multiplies and the bit instructions exist only where the target prices them.
    pub fn offers(&self, op: Op) -> bool {
        let operator = self.operator(op);
        !(op.is_mul24() || op.is_bit_instruction())
            || !operator.in_registers.is_empty()
            || !operator.constant_last.is_empty()
    }

    /// What the machine does without a branch, in code with this triple and these features. Either may be empty.
    pub fn abilities(&self, triple: &str, features: &str) -> Abilities {
        self.machine.as_ref().map_or(Abilities::default(), |machine| machine.abilities).for_code(triple, features)
    }

    /// The prices for one lane of a vector. A machine with no vector instructions does each lane on its own.
    pub fn for_vectors(&self) -> &Target {
        self.vectors.as_deref().unwrap_or(self)
    }

    /// Whether the prices are those of machine code, and not of LLVM's instructions.
    pub fn is_machine(&self) -> bool {
        self.is_machine
    }

    /// Whether a program costs the sum of its instructions, whatever their context.
    pub fn is_additive(&self) -> bool {
        self.objective == Objective::Size && !self.is_machine
    }

    pub(super) fn operator(&self, op: Op) -> &Operator {
        &self.operators[op as usize]
    }

    /// The part of a price that the objective is about.
    pub(super) fn cost_of(&self, price: Price) -> u32 {
        match self.objective {
            Objective::Size => price.size,
            Objective::Latency => price.latency,
        }
    }

    pub(super) fn in_registers(&self, op: Op, from: Width, to: Width) -> Price {
        let fits = |form: &&RegisterForm| form.to.is_none_or(|listed| listed == register(to));
        let mut forms = self.operator(op).in_registers.iter().filter(fits);
        forms.find_map(|form| form.prices.nearest(from)).unwrap_or(self.default)
    }

    /// The cheapest of `forms` that can hold a constant.
    fn holding(&self, forms: &[ImmediateForm], width: Width, constant: u128) -> Option<Price> {
        let admitting = forms.iter().filter(|form| form.shape.admits(width, constant));
        let prices = admitting.filter_map(|form| form.prices.exactly(width));
        prices.min_by_key(|&price| (self.cost_of(price), price.size))
    }

    /// What it takes to put a constant in a register. That is off every path, so it has no latency.
    pub(super) fn building(&self, width: Width, constant: u128) -> Price {
        let admitting = self.constants.iter().filter(|form| form.shape.admits(width, constant));
        let sizes = admitting.filter_map(|form| form.prices.nearest(width)).map(|price| price.size);
        Price { size: sizes.min().unwrap_or(0), ..Price::default() }
    }

    /// The instruction that the tables list for a node, as if its operands filled their registers.
    fn listed<I: Copy + Default>(&self, node: &Node<I>, from: Width, value: &dyn Fn(I) -> Option<u128>) -> Instruction {
        // LLVM makes an addition of it.
        if node.op == Op::Sub
            && self.is_machine
            && let Some(constant) = value(node.operands[1])
        {
            let sum = Node::new(Op::Add, node.width, &[None, Some(constant.wrapping_neg() & from.mask())]);
            return self.listed::<Option<u128>>(&sum, from, &|constant| constant);
        }
        let operator = self.operator(node.op);
        let last = node.op.arity() - 1;
        let first_forms = if !operator.constant_first.is_empty() {
            &operator.constant_first[..]
        } else if node.op.is_commutative() || node.op.is_comparison() {
            &operator.constant_last[..]
        } else {
            &[]
        };
        for (position, forms) in [(last, &operator.constant_last[..]), (0, first_forms)] {
            if !forms.is_empty()
                && let Some(constant) = value(node.operands[position])
                && let Some(price) = self.holding(forms, from, constant)
            {
                return Instruction { price, immediate: Some(position) };
            }
        }
        Instruction { price: self.in_registers(node.op, from, node.width), immediate: None }
    }

    /// `from` is the width of the node's last operand, and `value` gives those of its operands that are constants.
    pub(super) fn instruction<I: Copy + Default>(
        &self,
        node: &Node<I>,
        from: Width,
        value: impl Fn(I) -> Option<u128>,
    ) -> Instruction {
        let mut instruction = self.listed(node, from, &value);
        if !self.is_machine || register(from) == from {
            return instruction;
        }
        if node.op.is_funnel() {
            return self.odd_funnel_shift(from, value(node.operands[2]).is_some());
        }
        let variables = node.args().iter().filter(|&&arg| value(arg).is_none()).count() as u32;
        instruction.price = instruction.price.then(Price::of_instructions(variables * extension_cost(node.op)));
        instruction
    }

    /// No machine rotates a part of a register. That takes a mask, two shifts and an `or`, and an amount that is not
    /// known must first be reduced by the width and subtracted from it.
    fn odd_funnel_shift(&self, width: Width, has_constant_amount: bool) -> Instruction {
        let shifts = Price::of_instructions(4);
        if has_constant_amount {
            return Instruction { price: shifts, immediate: Some(2) };
        }
        let by_width = Node::new(Op::URem, width, &[None, Some(width.value())]);
        let remainder = self.listed(&by_width, width, &|constant| constant).price;
        Instruction { price: remainder.then(Price::of_instructions(2)).then(shifts), immediate: None }
    }

    /// A node's cost out of context, its constants included. `from` is the width of its last operand.
    pub fn node_cost<I: Copy + Default>(&self, node: &Node<I>, from: Width, value: impl Fn(I) -> Option<u128>) -> u32 {
        if node.op.arity() == 0 {
            return 0;
        }
        let instruction = self.instruction(node, from, &value);
        let mut cost = self.cost_of(instruction.price);
        for (position, &arg) in node.args().iter().enumerate() {
            if instruction.immediate != Some(position)
                && let Some(constant) = value(arg)
            {
                cost += self.cost_of(self.building(from, constant));
            }
        }
        cost
    }

    /// What the search takes an operator to cost before it knows the operands: the least that it can on its own.
    pub fn least_cost(&self, op: Op, from: Width, to: Width) -> u32 {
        let operator = self.operator(op);
        let mut least = self.cost_of(self.in_registers(op, from, to));
        let mut consider = |prices: &Prices| {
            if let Some(price) = prices.exactly(from) {
                least = least.min(self.cost_of(price));
            }
        };
        for form in operator.constant_last.iter().filter(|form| form.shape == Shape::Any) {
            consider(&form.prices);
        }
        for fold in operator.folds.iter().filter(|fold| fold.is_rotation()) {
            consider(&fold.prices);
        }
        least
    }
}
