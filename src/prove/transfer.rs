//! Proofs that the analyses are sound, from the code that really runs.
//!
//! A transfer function is generic over its word. Run on [`Term`]s it builds a term for its result, and the claim is
//! that this admits the operator's value whenever the operands' facts admit theirs.

use super::{Answer, Budget, Claim, Methods, Prover};
use crate::analysis::{self, Known, Order, Range, SIGNED, UNSIGNED, Word, demanded, known, word_operators};
use crate::ir::{Dag, Id, Node, Op, Signature, Width};
use std::cell::RefCell;

#[derive(Default)]
pub(crate) struct Workspace {
    dag: RefCell<Dag>,
    inputs: RefCell<Vec<(String, Width)>>,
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
        let (yes, no) = (yes(), no());
        std::array::from_fn(|at| Term::of(Op::Select, yes[at].width(), &[condition, yes[at], no[at]]))
    }
}

/// A soundness claim being put together.
pub(crate) struct Setting<'a> {
    workspace: &'a Workspace,
    assumed: Vec<Term<'a>>,
}

impl<'a> Setting<'a> {
    fn variable(&self, name: String, width: Width) -> Term<'a> {
        let mut inputs = self.workspace.inputs.borrow_mut();
        inputs.push((name, width));
        Term { workspace: self.workspace, id: self.workspace.dag.borrow_mut().input(width, inputs.len() - 1) }
    }

    /// A value and any known bits that admit it.
    fn known(&mut self, name: &str, width: Width) -> (Term<'a>, Known<Term<'a>>) {
        let (value, mask) = (self.variable(name.into(), width), self.variable(format!("{name}.known"), width));
        (value, Known { zeros: !value & mask, ones: value & mask })
    }

    fn ranged(&mut self, name: &str, width: Width, order: Order) -> (Term<'a>, Range<Term<'a>>) {
        let [value, min, max] = ["", ".min", ".max"].map(|part| self.variable(format!("{name}{part}"), width));
        self.assumed.push(order.admits(Range { min, max }, value));
        (value, Range { min, max })
    }

    /// The operands of `op`, from `describe`; those past its arity repeat the first.
    fn operands<T: Copy>(
        &mut self,
        op: Op,
        from: Width,
        mut describe: impl FnMut(&mut Self, &str, Width) -> (Term<'a>, T),
    ) -> ([Term<'a>; 3], [T; 3]) {
        let width = |at: usize| if op == Op::Select && at == 0 { Width::BOOL } else { from };
        let all: Vec<(Term, T)> = (0..op.arity()).map(|at| describe(self, ["a", "b", "c"][at], width(at))).collect();
        let all: [(Term, T); 3] = std::array::from_fn(|at| *all.get(at).unwrap_or(&all[0]));
        (all.map(|pair| pair.0), all.map(|pair| pair.1))
    }

    /// That a known-bits transfer function is sound for `op`.
    pub fn known_bits(
        &mut self,
        op: Op,
        from: Width,
        to: Width,
        transfer: impl Fn([Known<Term<'a>>; 3]) -> Known<Term<'a>>,
    ) -> Term<'a> {
        let (values, facts) = self.operands(op, from, Self::known);
        transfer(facts).admits(Term::of(op, to, &values))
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
        let domains = [Domain::KnownBits, Domain::UnsignedRange, Domain::SignedRange, Domain::DemandedBits];
        let ops = |domain: Domain| Op::pure().map(Some).chain((domain != Domain::DemandedBits).then_some(None));
        domains.into_iter().flat_map(|domain| ops(domain).map(move |op| Transfer { domain, op })).collect()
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
            Some(op) if op.is_mul24() => &[32],
            Some(Mul | UDiv | SDiv | URem | SRem | UMulO | SMulO) => &[1, 2, 3, 4],
            Some(Shl | LShr | AShr | Fshl | Fshr) => &[1, 2, 3, 4, 5, 8],
            _ => &[1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64],
        }
    }

    fn soundness<'a>(self, setting: &mut Setting<'a>, from: Width, to: Width) -> Term<'a> {
        let (order, other) = if self.domain == Domain::SignedRange { (SIGNED, UNSIGNED) } else { (UNSIGNED, SIGNED) };
        match (self.domain, self.op) {
            (Domain::KnownBits, Some(op)) => setting.known_bits(op, from, to, |facts| known::transfer(op, to, facts)),
            (Domain::DemandedBits, Some(op)) => {
                let (values, facts) = setting.operands(op, from, Setting::known);
                let demand = setting.variable("demand".into(), to);
                let masks = demanded::transfer(op, demand, facts);
                let changed: Vec<Term> = (0..op.arity())
                    .map(|at| {
                        values[at]
                            ^ (setting.variable(format!("{}.change", ["a", "b", "c"][at]), values[at].width())
                                & !masks[at])
                    })
                    .collect();
                ((Term::of(op, to, &values) ^ Term::of(op, to, &changed)) & demand).is(0)
            }
            (_, Some(op)) => {
                let (values, facts) =
                    setting.operands(op, from, |setting, name, width| setting.ranged(name, width, order));
                order.admits(order.transfer(op, to, facts), Term::of(op, to, &values))
            }
            (Domain::KnownBits | Domain::DemandedBits, None) => {
                let (value, known) = setting.known("a", from);
                let [unsigned, signed] = analysis::ranges_of_bits(known);
                UNSIGNED.admits(unsigned, value) & SIGNED.admits(signed, value)
            }
            (_, None) => {
                let (value, range) = setting.ranged("a", from, order);
                let magnitude = range.magnitude_bits();
                let sign_bits = SIGNED.admits(Range { min: !magnitude, max: magnitude }, value);
                let passed = analysis::bits_of_range(range).admits(value)
                    & other.admits(analysis::in_other_order(range, other.full(value)), value);
                if order == SIGNED { passed & sign_bits } else { passed }
            }
        }
    }
}

impl Prover {
    /// Decides the claim that `state` builds. A refutation comes with its variables' names and widths.
    pub fn soundness(
        &mut self,
        state: impl for<'a> FnOnce(&mut Setting<'a>) -> Term<'a>,
    ) -> (Answer, Vec<(String, Width)>) {
        let workspace = Workspace::default();
        let mut setting = Setting { workspace: &workspace, assumed: Vec::new() };
        let sound = state(&mut setting).id;
        let assumed: Vec<Id> = setting.assumed.iter().map(|term| term.id).collect();
        let inputs = workspace.inputs.take();
        let widths: Vec<Width> = inputs.iter().map(|(_, width)| *width).collect();
        (self.decide(&Claim::that(&mut workspace.dag.take(), &widths, &assumed, sound, true), Budget::FULL), inputs)
    }

    pub fn transfer(&mut self, transfer: Transfer) -> TransferProof {
        let mut proof = TransferProof::default();
        for from in transfer.widths().iter().map(|&bits| Width::of(bits)) {
            let results = match transfer.op.map(Op::signature) {
                Some(Signature::Cast | Signature::Ordering) => [1, 2, 5, 8, 32, 128].map(Width::of).to_vec(),
                Some(Signature::Predicate) => vec![Width::BOOL],
                _ => vec![from],
            };
            let (mut applies, mut unknown) = (false, false);
            for to in results.into_iter().filter(|&to| transfer.op.is_none_or(|op| op.accepts(from, to))) {
                match self.soundness(|setting| transfer.soundness(setting, from, to)) {
                    (Answer::Proved(methods), _) => (applies, proof.methods) = (true, proof.methods.and(methods)),
                    (Answer::Unknown, _) => unknown = true,
                    (Answer::Refuted(inputs), names) => {
                        proof.refuted = Some(
                            names
                                .into_iter()
                                .zip(&inputs[0])
                                .map(|((name, width), &value)| (name, width, value))
                                .collect(),
                        );
                        return proof;
                    }
                }
            }
            proof.unknown.extend(unknown.then_some(from));
            proof.proved.extend((applies && !unknown).then_some(from));
        }
        proof
    }
}
