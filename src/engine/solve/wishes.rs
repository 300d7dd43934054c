//! What is asked of a result besides being cheap: which operators it may have, a lower bound, and other results as good.

use crate::engine::cost::{Abilities, Target};
use crate::engine::enumerate::{Operator, Space};
use crate::ir::{Dag, Id, Meaning, Node, Op, OpSet, Signature, Width};
use crate::lang::suggestion;
use std::collections::BTreeSet;

/// The operators of a space, if none are named.
const USUAL: [Op; 9] = [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr];
const CASTS: [Op; 3] = [Op::ZExt, Op::SExt, Op::Trunc];
const OTHER_NAMES: [(&str, Op); 17] = [
    ("+", Op::Add),
    ("-", Op::Sub),
    ("*", Op::Mul),
    ("/", Op::UDiv),
    ("%", Op::URem),
    ("&", Op::And),
    ("|", Op::Or),
    ("^", Op::Xor),
    ("<<", Op::Shl),
    (">>", Op::LShr),
    ("==", Op::Eq),
    ("ite", Op::Select),
    ("rotl", Op::Fshl),
    ("rotr", Op::Fshr),
    ("popcount", Op::Ctpop),
    ("clz", Op::Ctlz),
    ("ctz", Op::Cttz),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub(crate) struct Wishes {
    pub repertoire: Repertoire,
    pub is_minimal: bool,
    /// How many results of the best cost.
    pub results: usize,
}

/// The operators that a result may have. Casts are always among them, since they only say how wide a value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub(crate) struct Repertoire {
    /// By default, all.
    ops: Option<OpSet>,
    /// These two may be had without `xor` and `sub`.
    has_not: bool,
    has_neg: bool,
    is_branch_free: bool,
}

impl Repertoire {
    pub fn new(names: &[String], is_branch_free: bool) -> Result<Repertoire, String> {
        let names: Vec<&str> = names.iter().map(|name| name.trim().strip_prefix("bv").unwrap_or(name.trim())).collect();
        let op = |&name: &&str| {
            let other = OTHER_NAMES.iter().find(|(other, _)| *other == name).map(|&(_, op)| op);
            Op::named(name).or(Op::named_swapped(name)).or(other).filter(|op| op.is_pure()).ok_or_else(|| {
                format!("unknown operator `{name}`{}", suggestion(name, Op::pure().map(Op::name).chain(["not", "neg"])))
            })
        };
        let ops =
            names.iter().filter(|name| !["not", "~", "neg"].contains(name)).map(op).collect::<Result<OpSet, _>>()?;
        let (has_not, has_neg) = (names.contains(&"not") || names.contains(&"~"), names.contains(&"neg"));
        Ok(Repertoire { ops: (!names.is_empty()).then_some(ops), has_not, has_neg, is_branch_free })
    }

    pub fn is_limited(&self) -> bool {
        self.ops.is_some() || self.is_branch_free
    }

    pub(super) fn lists(&self, op: Op) -> bool {
        self.ops.is_none_or(|ops| ops.has(op))
    }

    pub fn permits(&self, dag: &Dag<impl Meaning>, node: &Node, machine: Abilities) -> bool {
        // Widening a bit that no comparison gave would smuggle in an `and`, and widening it by its sign a negation.
        if let Some(ops) = self.ops
            && matches!(node.op, Op::ZExt | Op::SExt)
            && dag[node.operands[0]].width == Width::BOOL
        {
            let logic = dag.cone_until(node.args(), |id| dag[id].width != Width::BOOL);
            let truncates = |&id: &Id| dag[id].op == Op::Trunc && dag[id].width == Width::BOOL;
            return ops.has(node.op) || (node.op == Op::ZExt && !logic.iter().any(truncates));
        }
        // What only makes a value poison is no code.
        if node.op.arity() == 0 || node.op == Op::Freeze || CASTS.contains(&node.op) || dag.unpoisoned(node).is_some() {
            return true;
        }
        let is_not =
            node.op == Op::Xor && node.args().iter().any(|&arg| dag[arg].constant() == Some(node.width.mask()));
        let is_neg = node.op == Op::Sub && dag[node.operands[0]].constant() == Some(0);
        let is_listed = self.lists(node.op) || (is_not && self.has_not) || (is_neg && self.has_neg);
        is_listed && !(self.is_branch_free && machine.may_branch(dag, node))
    }

    pub fn permits_all(&self, dag: &Dag<impl Meaning>, root: Id, target: &Target) -> bool {
        let machine = target.abilities("", "");
        !self.is_limited() || dag.cone(&[root]).into_iter().all(|id| self.permits(dag, &dag[id], machine))
    }

    /// Whether some use of an operator may be permitted.
    pub(super) fn may_have(&self, op: Op) -> bool {
        let is_listed = self.lists(op) || (op == Op::Xor && self.has_not) || (op == Op::Sub && self.has_neg);
        op.arity() == 0 || CASTS.contains(&op) || (is_listed && !(self.is_branch_free && op.chooses()))
    }

    /// The programs over these operators, or if none are named, over the usual ones and those of some terms. They have the widths that
    /// the terms have. Also gives the words that state that space.
    pub fn space(&self, inputs: &[Width], result: Width, dag: &Dag, terms: &[Id], target: &Target) -> (Space, String) {
        let nodes = || dag.cone(terms).into_iter().map(|id| dag[id]);
        // A sum and its overflow bit are one instruction, so a count of operations would be no bound on the cost.
        let own = nodes().map(|node| node.op).filter(|op| op.is_pure() && op.overflow_base().is_none());
        let mut ops: BTreeSet<Op> = match self.ops {
            Some(ops) => Op::pure().filter(|&op| ops.has(op) && op.overflow_base().is_none()).collect(),
            None => own.chain(USUAL).collect(),
        };
        ops.extend(CASTS);
        let truth = ops.iter().any(|op| op.is_comparison()).then_some(Width::BOOL);
        let widths: BTreeSet<Width> =
            nodes().map(|node| node.width).chain(inputs.iter().copied()).chain([result]).chain(truth).collect();
        let mut operators = Vec::new();
        for (&from, &to) in widths
            .iter()
            .flat_map(|from| widths.iter().map(move |to| (from, to)))
            .filter(|&(from, to)| from.max(to).bits() <= 64)
        {
            let is_idle = |op: Op| {
                from == Width::BOOL && (op.is_shift() || op.is_division() || op.signature() == Signature::Ordering)
            };
            operators.extend(
                ops.iter().filter(|&&op| op.accepts(from, to) && !is_idle(op)).map(|&op| Operator::of(op, from, to)),
            );
            for (name, is_wanted, build) in [
                ("not", self.has_not && !ops.contains(&Op::Xor), Dag::not as fn(&mut Dag, Id) -> Id),
                ("neg", self.has_neg && !ops.contains(&Op::Sub), Dag::negate),
            ] {
                let mut body = Dag::default();
                let operand = body.input(from, 0);
                let root = build(&mut body, operand);
                operators.extend((is_wanted && from == to).then(|| Operator::new(name, vec![from], body, root)));
            }
        }
        operators.retain(|operator| operator.is_made_of(|dag, node| self.permits(dag, node, target.abilities("", ""))));
        let mut names: Vec<&str> = Vec::new();
        operators.iter().for_each(|operator| names.extend(Some(&*operator.name).filter(|name| !names.contains(name))));
        let types: Vec<String> = widths.iter().filter(|width| width.bits() <= 64).map(Width::to_string).collect();
        let words = format!("over {} at {}, with any constants,", names.join(", "), types.join(" and "));
        (Space::of_operators(inputs, result, operators), words)
    }
}
