//! Claims, and their reduction to the few operators that every rung understands.

use crate::ir::{Dag, Id, IdMap, Node, Op, Width};

/// `left` equals `right` wherever all `assumed` are true.
///
/// Terms are total, and use only `add sub mul udiv urem`, the bitwise operators, the three shifts, `eq ult slt select`,
/// the casts, the counts, `bswap`, `bitreverse` and the two multiplication overflow bits.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(super) dag: Dag,
    /// Of each input, used or not.
    pub(super) widths: Vec<Width>,
    pub(super) assumed: Vec<Id>,
    pub(super) left: Id,
    pub(super) right: Id,
}

fn lookup(dag: &mut Dag, width: Width, values: &[u128], index: Id) -> Id {
    let mut level: Vec<Id> = values.iter().map(|&value| dag.constant(width, value)).collect();
    let zero = dag.constant(width, 0);
    for bit in 0..values.len().next_power_of_two().ilog2() {
        let shifted = dag.fold_constant(Op::LShr, index, u128::from(bit));
        let odd = dag.fold(Node::new(Op::Trunc, Width::BOOL, &[shifted]));
        level = level
            .chunks(2)
            .map(|pair| dag.fold_op(Op::Select, &[odd, *pair.get(1).unwrap_or(&zero), pair[0]]))
            .collect();
    }
    let inside = dag.fold_constant(Op::Ult, index, values.len() as u128);
    dag.fold_op(Op::Select, &[inside, *level.first().unwrap_or(&zero), zero])
}

/// Adds a node in terms of the basic operators.
pub(crate) fn expand(dag: &mut Dag, node: Node) -> Id {
    let ([a, b, c], width) = (node.operands, node.width);
    let from = dag.operand_width(&node);
    macro_rules! term {
        ((not $x:tt)) => {{ let x = term!($x); dag.fold_not(x) }};
        ((neg $x:tt)) => { term!((Sub [0] $x)) };
        ((negative $x:tt)) => { term!((Slt $x [0])) };
        (($op:ident $($x:tt)+)) => {{ let args = [$(term!($x)),+]; let node = dag.node(Op::$op, &args); expand(dag, node) }};
        ([$value:expr]) => { dag.constant(from, $value) };
        ($x:expr) => { $x };
    }
    let power = node.args().get(1).and_then(|&b| dag[b].constant()).filter(|value| value.is_power_of_two());
    let (least, most) = (from.sign_bit(), from.sign_bit() - 1);
    match (node.op, power.map(|value| u128::from(value.ilog2()))) {
        (Op::Mul, Some(log)) => term!((Shl a [log])),
        (Op::Mul, _) if dag[a].op == Op::Const && dag[b].op != Op::Const => term!((Mul b a)),
        (Op::UDiv, Some(log)) => term!((LShr a [log])),
        (Op::URem, Some(log)) => term!((And a [(1 << log) - 1])),
        (Op::SDiv, _) => {
            let quotient = term!((UDiv (Abs a) (Abs b)));
            term!((Select (Xor (negative a) (negative b)) (neg quotient) quotient))
        }
        (Op::SRem, _) => {
            let rest = term!((URem (Abs a) (Abs b)));
            term!((Select (negative a) (neg rest) rest))
        }
        (Op::Ne, _) => term!((not (Eq a b))),
        (Op::Ule, _) => term!((not (Ult b a))),
        (Op::Sle, _) => term!((not (Slt b a))),
        (Op::Trunc, _) if dag[a].op.is_bitwise() => {
            // Pushing truncations towards the leaves lets a wide value meet a narrow spelling of its low half.
            let inner = dag[a];
            let halves = [0, 1].map(|at| dag.fold(Node::new(Op::Trunc, width, &[inner.operands[at]])));
            dag.fold_op(inner.op, &halves)
        }
        (Op::Freeze, _) => a,
        (Op::Abs, _) => term!((Select (negative a) (neg a) a)),
        (Op::Fshl | Op::Fshr, _) => {
            let amount = term!((URem c [from.value()]));
            let rest = term!((Sub [from.value()] amount));
            let (up, down) = if node.op == Op::Fshl { (amount, rest) } else { (rest, amount) };
            term!((Or (Shl a up) (LShr b down)))
        }
        (Op::UMin, _) => term!((Select (Ult a b) a b)),
        (Op::UMax, _) => term!((Select (Ult a b) b a)),
        (Op::SMin, _) => term!((Select (Slt a b) a b)),
        (Op::SMax, _) => term!((Select (Slt a b) b a)),
        (Op::UCmp | Op::SCmp, _) => {
            let less = if node.op == Op::UCmp { term!((Ult a b)) } else { term!((Slt a b)) };
            let [below, same, above] = [u128::MAX, 0, 1].map(|value| dag.constant(width, value));
            term!((Select less below (Select (Eq a b) same above)))
        }
        (Op::UAddSat, _) => term!((Select (UAddO a b) [u128::MAX] (Add a b))),
        (Op::USubSat, _) => term!((Select (Ult a b) [0] (Sub a b))),
        (Op::SAddSat, _) => term!((Select (SAddO a b) (Select (negative a) [least] [most]) (Add a b))),
        (Op::SSubSat, _) => term!((Select (SSubO a b) (Select (negative a) [least] [most]) (Sub a b))),
        (Op::UShlSat, _) => term!((Select (Eq (LShr (Shl a b) b) a) (Shl a b) [u128::MAX])),
        (Op::SShlSat, _) => term!((Select (Eq (AShr (Shl a b) b) a) (Shl a b) (Select (negative a) [least] [most]))),
        (Op::UAddO, _) => term!((Ult (Add a b) {a.min(b)})),
        (Op::USubO, _) => term!((Ult a b)),
        (Op::SAddO, _) => term!((Xor (Slt (Add a b) {a.min(b)}) (negative {a.max(b)}))),
        (Op::SSubO, _) => term!((Xor (negative (Sub a b)) (Slt a b))),
        (op, _) if op.is_mul24() => {
            let extension = if matches!(op, Op::MulU24 | Op::MulHiU24) { Op::ZExt } else { Op::SExt };
            let high = matches!(op, Op::MulHiU24 | Op::MulHiI24);
            let factors = [a, b].map(|factor| {
                let low = dag.fold(Node::new(Op::Trunc, Width::of(24), &[factor]));
                dag.fold(Node::new(extension, if high { Width::I64 } else { width }, &[low]))
            });
            let product = dag.fold_op(Op::Mul, &factors);
            let half = dag.fold_constant(Op::LShr, product, if high { 32 } else { 0 });
            dag.resize(half, width, Op::ZExt)
        }
        (Op::Load, _) => {
            let table = dag.table(&node).clone();
            lookup(dag, width, &table.values, a)
        }
        _ => dag.fold(node),
    }
}

impl Claim {
    /// `dag` holds flagless terms over inputs of these `widths`.
    pub fn new(dag: &Dag, widths: &[Width], assumed: &[Id], left: Id, right: Id) -> Claim {
        Claim::build(dag, widths.to_vec(), assumed, [left, right], |into, _, node| expand(into, node))
    }

    /// The claim that a condition holds.
    pub fn that(dag: &mut Dag, widths: &[Width], assumed: &[Id], condition: Id, holds: bool) -> Claim {
        let truth = dag.truth(holds);
        Claim::new(dag, widths, assumed, condition, truth)
    }

    fn build(
        dag: &Dag,
        widths: Vec<Width>,
        assumed: &[Id],
        sides: [Id; 2],
        add: impl FnMut(&mut Dag, Id, Node) -> Id,
    ) -> Claim {
        let mut into = dag.sibling();
        let new = dag.copy(&[assumed, &sides].concat(), &mut into, add);
        let mut assumed: Vec<Id> = assumed.iter().flat_map(|condition| into.conjuncts(new[condition], true)).collect();
        assumed.sort_unstable();
        assumed.dedup();
        let [mut left, mut right] = sides.map(|side| new[&side]);
        if !assumed.is_empty() {
            let settled = assumed.iter().map(|&id| into.complemented(id).map_or((id, true), |inner| (inner, false)));
            let settled: IdMap<bool> = settled.filter(|(id, _)| into[*id].op != Op::Const).collect();
            let new = into.rebuild(&[left, right], |dag, id, node| match settled.get(&id) {
                Some(&value) => dag.truth(value),
                None => dag.fold(node),
            });
            (left, right) = (new[&left], new[&right]);
        }
        Claim { dag: into, widths, assumed, left, right }
    }

    /// The claim with the nodes that `change` gives terms for replaced. `widths` are the new claim's inputs.
    pub(super) fn substituted(&self, widths: Vec<Width>, mut change: impl FnMut(&mut Dag, Id) -> Option<Id>) -> Claim {
        let add = |into: &mut Dag, id: Id, node: Node| change(into, id).unwrap_or_else(|| expand(into, node));
        Claim::build(&self.dag, widths, &self.assumed, [self.left, self.right], add)
    }

    pub(super) fn roots(&self) -> Vec<Id> {
        [&self.assumed[..], &[self.left, self.right]].concat()
    }

    pub(super) fn cone(&self) -> Vec<Id> {
        self.dag.cone(&self.roots())
    }

    pub(super) fn is_trivial(&self) -> bool {
        self.left == self.right || self.assumed.iter().any(|&id| self.dag[id].constant() == Some(0))
    }

    pub(super) fn is_refuted_by(&self, inputs: &[u128]) -> bool {
        let values = self.dag.evaluate(inputs);
        values[self.left.index()] != values[self.right.index()] && self.assumed.iter().all(|id| values[id.index()] == 1)
    }

    /// Whether a node is a multiplication or a division that bit-level methods stall on.
    pub(super) fn is_hard(&self, id: Id) -> bool {
        let node = &self.dag[id];
        let small = |&arg: &Id| {
            self.dag[arg].constant().is_some_and(|value| self.dag[arg].width.signed(value).unsigned_abs() < 32)
        };
        matches!(node.op, Op::Mul | Op::UDiv | Op::URem | Op::UMulO | Op::SMulO)
            && self.dag.operand_width(node).bits() > 6
            && !(node.op == Op::Mul && node.args().iter().any(small))
    }
}
