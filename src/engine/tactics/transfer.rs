//! Proofs that the analyses are sound, from the code that really runs.
//!
//! A transfer function is generic over its word. Run on [`Term`]s it builds a term for its result, and the claim is
//! that this admits the operator's value whenever the operands' facts admit theirs.

use crate::engine::analysis::{self, Known, Order, Range, SIGNED, UNSIGNED, Word, demanded, known, word_operators};
use crate::ir::{Dag, Id, Node, Op, Signature, Width};
use crate::prove::{Answer, Budget, Claim, Methods, Prover};
use std::cell::RefCell;

const OPERAND_NAMES: [&str; 3] = ["a", "b", "c"];
/// The widths of the results at which a cast or a three-way comparison is proved.
const RESULT_WIDTHS: [u32; 6] = [1, 2, 5, 8, 32, 128];

/// An input of a soundness claim.
pub(crate) struct Variable {
    pub name: String,
    pub width: Width,
}

/// Where [`Term`]s are built. Words are `Copy` and have operators, so they share it through cells.
#[derive(Default)]
pub(crate) struct Workspace {
    dag: RefCell<Dag>,
    inputs: RefCell<Vec<Variable>>,
}

/// A symbolic word, or at width 1 a symbolic truth value.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    workspace: &'a Workspace,
    id: Id,
}

word_operators!(Term<'_>);

impl<'a> Term<'a> {
    fn of(op: Op, width: Width, operands: &[Term<'a>]) -> Self {
        let args: Vec<Id> = operands[..op.arity()].iter().map(|term| term.id).collect();
        Term { id: operands[0].workspace.dag.borrow_mut().fold(Node::new(op, width, &args)), ..operands[0] }
    }
}

impl Word for Term<'_> {
    type Truth = Self;

    fn width(self) -> Width {
        self.workspace.dag.borrow()[self.id].width
    }

    fn sized(self, width: Width, value: u128) -> Self {
        Term { id: self.workspace.dag.borrow_mut().constant(width, value), ..self }
    }

    fn like(self, value: u128) -> Self {
        self.sized(self.width(), value)
    }

    fn apply(self, op: Op, other: Self) -> Self {
        Term::of(op, self.width(), &[self, other])
    }

    fn cast(self, op: Op, width: Width) -> Self {
        Term::of(op, width, &[self])
    }

    fn test(self, predicate: Op, other: Self) -> Self {
        Term::of(predicate, Width::BOOL, &[self, other])
    }

    fn either<const N: usize>(
        condition: Self,
        yes: impl FnOnce() -> [Self; N],
        no: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        let yes = yes();
        let no = no();
        std::array::from_fn(|at| Term::of(Op::Select, yes[at].width(), &[condition, yes[at], no[at]]))
    }
}

/// A value, and some facts that admit it.
#[derive(Clone, Copy)]
struct Described<'a, F> {
    value: Term<'a>,
    facts: F,
}

/// The same for each operand of an operator. Those past its arity repeat the first.
struct Operands<'a, F> {
    values: [Term<'a>; 3],
    facts: [F; 3],
}

/// A soundness claim being put together.
pub(crate) struct Setting<'a> {
    workspace: &'a Workspace,
    assumed: Vec<Term<'a>>,
}

impl<'a> Setting<'a> {
    fn variable(&self, name: String, width: Width) -> Term<'a> {
        let mut inputs = self.workspace.inputs.borrow_mut();
        inputs.push(Variable { name, width });
        Term { workspace: self.workspace, id: self.workspace.dag.borrow_mut().input(width, inputs.len() - 1) }
    }

    /// A value and any known bits that admit it.
    fn known(&mut self, name: &str, width: Width) -> Described<'a, Known<Term<'a>>> {
        let value = self.variable(name.into(), width);
        let mask = self.variable(format!("{name}.known"), width);
        Described { value, facts: Known { zeros: !value & mask, ones: value & mask } }
    }

    /// A value and any range that admits it.
    fn ranged(&mut self, name: &str, width: Width, order: Order) -> Described<'a, Range<Term<'a>>> {
        let [value, min, max] = ["", ".min", ".max"].map(|part| self.variable(format!("{name}{part}"), width));
        let range = Range { min, max };
        self.assumed.push(order.admits(range, value));
        Described { value, facts: range }
    }

    fn operands<F: Copy>(
        &mut self,
        op: Op,
        from: Width,
        mut describe: impl FnMut(&mut Self, &str, Width) -> Described<'a, F>,
    ) -> Operands<'a, F> {
        let first_width = if op == Op::Select { Width::BOOL } else { from };
        let mut operands = [describe(self, OPERAND_NAMES[0], first_width); 3];
        for position in 1..op.arity() {
            operands[position] = describe(self, OPERAND_NAMES[position], from);
        }
        Operands { values: operands.map(|operand| operand.value), facts: operands.map(|operand| operand.facts) }
    }

    /// That a known-bits transfer function is sound for `op`.
    pub fn known_bits(
        &mut self,
        op: Op,
        from: Width,
        to: Width,
        transfer: impl Fn([Known<Term<'a>>; 3]) -> Known<Term<'a>>,
    ) -> Term<'a> {
        let Operands { values, facts } = self.operands(op, from, Self::known);
        transfer(facts).admits(Term::of(op, to, &values))
    }

    /// That changing the operands where they are not demanded leaves the demanded bits of the result alone.
    fn demanded_bits(&mut self, op: Op, from: Width, to: Width) -> Term<'a> {
        let Operands { values, facts } = self.operands(op, from, Self::known);
        let demand = self.variable("demand".into(), to);
        let masks = demanded::transfer(op, demand, facts);
        let mut changed = values;
        for position in 0..op.arity() {
            let change = self.variable(format!("{}.change", OPERAND_NAMES[position]), values[position].width());
            changed[position] = values[position] ^ (change & !masks[position]);
        }
        let difference = Term::of(op, to, &values) ^ Term::of(op, to, &changed);
        (difference & demand).is(0)
    }

    fn range(&mut self, op: Op, from: Width, to: Width, order: Order) -> Term<'a> {
        let Operands { values, facts } =
            self.operands(op, from, |setting, name, width| setting.ranged(name, width, order));
        order.admits(order.transfer(op, to, facts), Term::of(op, to, &values))
    }

    /// That the ranges which known bits imply admit the value.
    fn exchange_from_bits(&mut self, width: Width) -> Term<'a> {
        let Described { value, facts } = self.known("a", width);
        let [unsigned, signed] = analysis::ranges_of_bits(facts);
        UNSIGNED.admits(unsigned, value) & SIGNED.admits(signed, value)
    }

    /// That the known bits, the other range and the sign bits which a range implies admit the value.
    fn exchange_from_range(&mut self, width: Width, order: Order) -> Term<'a> {
        let Described { value, facts: range } = self.ranged("a", width, order);
        let other = if order == SIGNED { UNSIGNED } else { SIGNED };
        let other_range = analysis::in_other_order(range, other.full(value));
        let admitted = analysis::bits_of_range(range).admits(value) & other.admits(other_range, value);
        if order == UNSIGNED {
            return admitted;
        }
        let magnitude = range.magnitude_bits();
        admitted & SIGNED.admits(Range { min: !magnitude, max: magnitude }, value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    KnownBits,
    UnsignedRange,
    /// Which also gives the sign bits.
    SignedRange,
    DemandedBits,
}

/// One transfer function, or with no operator the passing of facts between known bits and ranges.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub domain: Domain,
    pub op: Option<Op>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TransferProof {
    pub proved: Vec<Width>,
    pub unknown: Vec<Width>,
    pub methods: Methods,
    pub refuted: Option<Vec<(String, Width, u128)>>,
}

impl Transfer {
    pub fn all() -> Vec<Transfer> {
        let mut all = Vec::new();
        for domain in [Domain::KnownBits, Domain::UnsignedRange, Domain::SignedRange, Domain::DemandedBits] {
            all.extend(Op::pure().map(|op| Transfer { domain, op: Some(op) }));
            if domain != Domain::DemandedBits {
                all.push(Transfer { domain, op: None });
            }
        }
        all
    }

    pub fn name(self) -> String {
        let domain = match self.domain {
            Domain::KnownBits => "known-bits",
            Domain::UnsignedRange => "unsigned-range",
            Domain::SignedRange => "signed-range-and-sign-bits",
            Domain::DemandedBits => "demanded-bits",
        };
        format!("{domain}/{}", self.op.map_or("exchange", Op::name))
    }

    /// Operand widths. Products, quotients and shifts by unknown amounts are proved only where that is quick.
    fn widths(self) -> &'static [u32] {
        use Op::*;
        match self.op {
            Some(Pdep | Pext) => &[32, 64],
            Some(op) if op.is_mul24() || op.crc_bits().is_some() => &[32],
            Some(Mul | UDiv | SDiv | URem | SRem | UMulO | SMulO) => &[1, 2, 3, 4],
            Some(Shl | LShr | AShr | Fshl | Fshr) => &[1, 2, 3, 4, 5, 8],
            _ => &[1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64],
        }
    }

    fn result_widths(self, from: Width) -> Vec<Width> {
        let Some(op) = self.op else { return vec![from] };
        let mut widths = match op.signature() {
            Signature::Cast | Signature::Ordering => RESULT_WIDTHS.map(Width::of).to_vec(),
            Signature::Predicate => vec![Width::BOOL],
            _ => vec![from],
        };
        widths.retain(|&to| op.accepts(from, to));
        widths
    }

    fn soundness<'a>(self, setting: &mut Setting<'a>, from: Width, to: Width) -> Term<'a> {
        match (self.domain, self.op) {
            (Domain::KnownBits, Some(op)) => setting.known_bits(op, from, to, |facts| known::transfer(op, to, facts)),
            (Domain::DemandedBits, Some(op)) => setting.demanded_bits(op, from, to),
            (Domain::UnsignedRange, Some(op)) => setting.range(op, from, to, UNSIGNED),
            (Domain::SignedRange, Some(op)) => setting.range(op, from, to, SIGNED),
            (Domain::KnownBits | Domain::DemandedBits, None) => setting.exchange_from_bits(from),
            (Domain::UnsignedRange, None) => setting.exchange_from_range(from, UNSIGNED),
            (Domain::SignedRange, None) => setting.exchange_from_range(from, SIGNED),
        }
    }
}

/// Decides the claim that `state` builds, and returns its inputs too, for reading a refutation.
pub(crate) fn soundness(
    prover: &mut Prover,
    state: impl for<'a> FnOnce(&mut Setting<'a>) -> Term<'a>,
) -> (Answer, Vec<Variable>) {
    let workspace = Workspace::default();
    let mut setting = Setting { workspace: &workspace, assumed: Vec::new() };
    let is_sound = state(&mut setting).id;
    let assumed: Vec<Id> = setting.assumed.iter().map(|term| term.id).collect();
    let variables = workspace.inputs.take();
    let widths: Vec<Width> = variables.iter().map(|variable| variable.width).collect();
    let claim = Claim::that(&mut workspace.dag.take(), &widths, &assumed, is_sound, true);
    (prover.decide(&claim, Budget::Full), variables)
}

/// Proves a transfer function at each of its widths, and stops at the first that fails.
pub(crate) fn prove_transfer(prover: &mut Prover, transfer: Transfer) -> TransferProof {
    let mut proof = TransferProof::default();
    for from in transfer.widths().iter().map(|&bits| Width::of(bits)) {
        let result_widths = transfer.result_widths(from);
        let mut is_unknown = false;
        for &to in &result_widths {
            let (answer, variables) = soundness(prover, |setting| transfer.soundness(setting, from, to));
            match answer {
                Answer::Proved(theorem) => proof.methods = proof.methods.and(theorem.methods()),
                Answer::Unknown => is_unknown = true,
                Answer::Refuted(inputs) => {
                    let values = variables.into_iter().zip(&inputs[0]);
                    proof.refuted =
                        Some(values.map(|(Variable { name, width }, &value)| (name, width, value)).collect());
                    return proof;
                }
            }
        }
        if is_unknown {
            proof.unknown.push(from);
        } else if !result_widths.is_empty() {
            proof.proved.push(from);
        }
    }
    proof
}
