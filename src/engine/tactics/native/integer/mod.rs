//! A claim over the integers.
//!
//! Invariant: on every input that meets the assumptions, each node's polynomial equals its unsigned value, when each
//! atom takes the value that its definition gives. Inputs are cut into *lanes*, one atom each, where the code masks or
//! shifts them. Wrapping, masking, shifting and dividing by a constant all come down to rounding a quotient down, which
//! needs no new atom when the low terms cannot carry. So the fields of a parallel popcount, or the columns of a long
//! multiplication, reduce to the same polynomial as the instruction that they spell. An operator with no encoding is
//! cut into lanes like an input, which can lose a proof but not make one.

mod atoms;
mod certificate;
mod encode;
mod products;
mod value;

use atoms::{Atoms, Definition, Field};
use value::{Bounds, Value, power};

use crate::engine::algebra::Polynomial;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Id, IdMap, Op};
use num_traits::Signed;

/// Once the operands of all nodes have had this many terms, the remaining nodes are left free.
const MAX_WORK: usize = 3_000;
const MAX_WORK_ON_BITS: usize = 48_000;

/// Where inputs are cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine::tactics) enum Lanes {
    WhereMasked,
    /// This is what a count of ones needs.
    EveryBit,
}

/// What it takes to check a result, beyond the operands.
#[derive(Clone)]
enum Hint {
    None,
    /// The fields of the operand at this position.
    Fields {
        operand: usize,
        fields: Vec<Field>,
    },
    Quotient(Polynomial),
    /// What a shift by a variable multiplies or divides by.
    Power(Polynomial),
}

/// How an operation's value came from its operands.
struct Derivation {
    /// The result before it is brought into the range of its width.
    pub unwrapped: Value,
    pub hint: Hint,
}

struct Encoded {
    pub value: Value,
    /// `None` for a node that is left free.
    pub derivation: Option<Derivation>,
    /// How many atoms there were once this node was encoded.
    pub atom_count: usize,
}

pub(in crate::engine::tactics) struct Integers<'a> {
    claim: &'a Goal,
    atoms: Atoms,
    nodes: IdMap<Encoded>,
    /// The bounds that assumptions state of single nodes.
    assumed_bounds: IdMap<Bounds>,
    /// The magnitudes of the factors of signed products, which a signed quotient may turn out to be.
    magnitudes: Vec<Polynomial>,
    lanes: Lanes,
    /// Such a claim is not linear anyway, and gets encodings that suit products.
    divides_by_variable: bool,
}

/// For each node, the bits at which its users take it apart.
fn cuts(claim: &Goal, cone: &[Id]) -> IdMap<u128> {
    let dag = &claim.dag;
    let mut cuts: IdMap<u128> = IdMap::default();
    for &id in cone.iter().rev() {
        let node = &dag[id];
        let own = cuts.get(&id).copied().unwrap_or(0);
        let (operand, more) = match (node.op, claim.with_constant(id)) {
            (Op::Trunc, _) => (node.operands[0], own | 1 << node.width.bits()),
            (Op::ZExt | Op::SExt, _) => (node.operands[0], own),
            (Op::LShr | Op::AShr, Some((operand, amount @ ..128))) => (operand, (own | 1) << amount),
            (Op::And, Some((operand, mask))) => (operand, edges(mask)),
            _ => continue,
        };
        *cuts.entry(operand).or_default() |= more;
    }
    cuts
}

/// The bits at which a run of ones or of zeros starts.
fn edges(mask: u128) -> u128 {
    mask ^ (mask << 1)
}

/// The node that an assumption compares with a constant, and the bounds that this gives it.
fn stated_bounds(claim: &Goal, assumption: Id) -> Option<(Id, Bounds)> {
    let dag = &claim.dag;
    let negated = dag.complemented(assumption);
    let test = &dag[negated.unwrap_or(assumption)];
    let [a, b, _] = test.operands;
    let most = dag.operand_width(test).mask();
    match (test.op, negated.is_some(), dag[a].constant(), dag[b].constant()) {
        (Op::Eq, true, None, Some(0)) => Some((a, Bounds::new(1, most))),
        (Op::Ult, false, None, Some(limit)) => Some((a, Bounds::new(0, limit.checked_sub(1)?))),
        (Op::Ult, true, Some(limit), None) => Some((b, Bounds::new(0, limit))),
        _ => None,
    }
}

impl<'a> Integers<'a> {
    pub fn of(claim: &'a Goal, lanes: Lanes) -> Self {
        let mut assumed_bounds: IdMap<Bounds> = IdMap::default();
        for (id, bounds) in claim.assumed.iter().filter_map(|&assumption| stated_bounds(claim, assumption)) {
            let known = assumed_bounds.entry(id).or_insert(bounds.clone());
            *known = known.clone().intersection(bounds);
        }
        let cone = claim.cone();
        let divides_by_variable = |&id: &Id| claim.dag[id].op.is_division() && claim.with_constant(id).is_none();
        let mut integers = Integers {
            claim,
            atoms: Atoms::default(),
            nodes: IdMap::default(),
            assumed_bounds,
            magnitudes: Vec::new(),
            lanes,
            divides_by_variable: cone.iter().any(divides_by_variable),
        };
        let cuts = cuts(claim, &cone);
        let mut work_left = if lanes == Lanes::EveryBit { MAX_WORK_ON_BITS } else { MAX_WORK };
        for id in cone {
            let work: usize = claim.dag[id].args().iter().map(|&arg| integers.value(arg).polynomial.term_count()).sum();
            work_left = work_left.saturating_sub(work);
            let derivation = if work_left > 0 || work == 0 { integers.derive(id) } else { None };
            let cuts = if lanes == Lanes::EveryBit { u128::MAX } else { cuts.get(&id).copied().unwrap_or(0) };
            integers.insert(id, derivation, cuts);
        }
        integers
    }

    fn insert(&mut self, id: Id, derivation: Option<Derivation>, cuts: u128) {
        let width = self.claim.dag[id].width.bits();
        let bounds = self.assumed_bounds.get(&id).cloned().unwrap_or_else(|| Bounds::unsigned(width));
        let value = match &derivation {
            Some(derivation) => self.atoms.modulo(&derivation.unwrapped, &power(width)),
            None => self.atoms.lanes(id, width, cuts, &bounds.high),
        };
        self.nodes.insert(id, Encoded { value: value.within(bounds), derivation, atom_count: self.atoms.all.len() });
    }

    /// A node's unsigned value.
    fn value(&self, id: Id) -> &Value {
        &self.nodes[&id].value
    }

    /// A node's signed value, if it comes from arithmetic that may be negative and does not overflow.
    fn known_signed_value(&self, id: Id) -> Option<&Value> {
        let unwrapped = &self.nodes[&id].derivation.as_ref()?.unwrapped;
        let fits = Bounds::signed(self.claim.dag[id].width.bits()).covers(&unwrapped.bounds);
        if fits && unwrapped.bounds.low.is_negative() { Some(unwrapped) } else { None }
    }

    /// Whether the node is a product that is assumed not to overflow.
    fn is_assumed_to_fit(&self, id: Id) -> bool {
        let dag = &self.claim.dag;
        if dag[id].op != Op::Mul {
            return false;
        }
        let Some(overflows) = dag.find(&dag.node(Op::UMulO, dag[id].args())) else { return false };
        self.claim.assumed.iter().any(|&assumption| dag.complemented(assumption) == Some(overflows))
    }

    /// The value that `user` takes for an operand. An operation that wraps may take any that is congruent to it, and
    /// the signed one has no carry in it.
    fn operand(&self, user: Id, position: usize) -> &Value {
        let node = &self.claim.dag[user];
        let operand = node.operands[position];
        let wraps = matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Trunc) && !self.is_assumed_to_fit(user);
        match self.known_signed_value(operand) {
            Some(signed) if wraps => signed,
            _ => self.value(operand),
        }
    }

    /// The difference of the two sides, without the terms that their width cannot show. Where it is zero they are equal.
    fn residue(&self) -> Polynomial {
        let difference = self.value(self.claim.left).polynomial.minus(&self.value(self.claim.right).polynomial);
        difference.without_multiples_of(&power(self.claim.width().bits()))
    }

    /// Whether the two sides are equal by their polynomials or their bounds alone.
    pub fn sides_coincide(&self) -> bool {
        let left = &self.value(self.claim.left).bounds;
        let right = &self.value(self.claim.right).bounds;
        (left.is_single() && left == right) || self.residue().is_zero()
    }
}
