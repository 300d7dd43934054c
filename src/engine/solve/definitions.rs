//! A term in the permitted operators alone, by the rules of `targets/definitions.rules`, whatever that costs.

use super::canonical::applied;
use super::wishes::Repertoire;
use crate::engine::cost::Target;
use crate::engine::rules::{self, Rule};
use crate::ir::{Dag, Id, IdMap, IdSet, Node, Op, Width};
use std::sync::LazyLock;

const RULES_TEXT: &str = include_str!("../../../targets/definitions.rules");

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| rules::read_embedded("definitions.rules", RULES_TEXT));

/// How many definitions may be used one inside another.
const MAX_DEPTH: usize = 5;
const MAX_STEPS: usize = 200_000;

/// `x * factor` by Horner's rule over the factor's digits. If it may subtract, a run of ones costs two.
fn by_shifts(dag: &mut Dag, x: Id, factor: u128, may_subtract: bool) -> Id {
    let width = dag[x].width;
    let (rest, op) = match factor {
        0 => return dag.constant(width, 0),
        1 => return x,
        _ if may_subtract && factor == width.mask() => return dag.negate(x),
        _ if factor.is_multiple_of(2) => {
            let twos = factor.trailing_zeros();
            let odd = if may_subtract { width.wrap(width.signed(factor) >> twos) } else { factor >> twos };
            let product = by_shifts(dag, x, odd, may_subtract);
            return dag.fold_constant(Op::Shl, product, twos.into());
        }
        _ if may_subtract && factor % 8 == 7 => (factor + 1, Op::Sub),
        _ => (factor - 1, Op::Add),
    };
    let even = by_shifts(dag, x, rest, may_subtract);
    dag.fold_op(op, &[even, x])
}

/// `x / divisor` as the top of a product at twice the width, by the method of Granlund and Montgomery.
fn by_reciprocal(dag: &mut Dag, x: Id, divisor: u128) -> Option<Id> {
    let width = dag[x].width;
    let wide = Width::new(2 * width.bits()).filter(|_| divisor > 2 && !divisor.is_power_of_two())?;
    let (bits, log) = (width.bits(), divisor.ilog2());
    let top_of_product = |dag: &mut Dag, factor: u128, shift: u32| {
        let widened = dag.resize(x, wide, Op::ZExt);
        let product = dag.fold_constant(Op::Mul, widened, factor);
        let top = dag.fold_constant(Op::LShr, product, shift.into());
        dag.resize(top, width, Op::ZExt)
    };
    let (quotient, remainder) = ((1u128 << (bits + log)) / divisor, (1u128 << (bits + log)) % divisor);
    if divisor - remainder <= 1 << log {
        return Some(top_of_product(dag, quotient + 1, bits + log));
    }
    // The factor needs one more bit, whose share is added without overflow.
    let factor = (2 * quotient + u128::from(2 * remainder >= divisor) + 1) & width.mask();
    let top = top_of_product(dag, factor, bits);
    let difference = dag.fold_op(Op::Sub, &[x, top]);
    let half = dag.fold_constant(Op::LShr, difference, 1);
    let sum = dag.fold_op(Op::Add, &[half, top]);
    Some(dag.fold_constant(Op::LShr, sum, log.into()))
}

/// The definitions that depend on the digits of a constant operand, which no rule can spell.
fn by_constant(dag: &mut Dag, node: Node, repertoire: Repertoire) -> Option<Id> {
    let (x, constant) = (node.operands[0], dag[*node.args().get(1)?].constant()?);
    match node.op {
        Op::Mul => Some(by_shifts(dag, x, constant, repertoire.lists(Op::Sub))),
        Op::UDiv => by_reciprocal(dag, x, constant),
        Op::Shl if constant < node.width.value() => Some((0..constant).fold(x, |x, _| dag.op(Op::Add, &[x, x]))),
        _ => None,
    }
}

struct Definer<'d> {
    dag: &'d mut Dag,
    repertoire: Repertoire,
    target: &'d Target,
    /// The rules that are being applied, which would only lead round in a circle.
    open: Vec<usize>,
    steps: usize,
}

impl Definer<'_> {
    /// The nodes of `given` are permitted already.
    fn term(&mut self, root: Id, given: &[Id]) -> Option<Id> {
        let mut new = IdMap::default();
        for id in self.dag.cone_until(&[root], |id| given.contains(&id)) {
            let defined = if given.contains(&id) { id } else { self.node(self.dag[id].map(|arg| new[&arg]))? };
            new.insert(id, defined);
        }
        Some(new[&root])
    }

    fn node(&mut self, node: Node) -> Option<Id> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps < MAX_STEPS)?;
        let id = self.dag.fold(node);
        if node.args().contains(&id) || self.repertoire.permits(self.dag, &self.dag[id], self.target.abilities("", ""))
        {
            return Some(id);
        }
        let (node, width) = (self.dag[id], self.dag.operand_width(&self.dag[id]));
        let mut choices = Vec::new();
        for (number, rule) in RULES.iter().enumerate().filter(|(_, rule)| rule.pattern.op() == node.op) {
            let fits = rule.widths.as_ref().is_none_or(|widths| widths.contains(&width));
            if fits
                && self.open.len() < MAX_DEPTH
                && !self.open.contains(&number)
                && let Some(right) = applied(rule, self.dag, id)
            {
                self.open.push(number);
                choices.extend(self.term(right, node.args()));
                self.open.pop();
            }
        }
        if self.open.len() < MAX_DEPTH
            && let Some(spelt) = by_constant(self.dag, node, self.repertoire)
        {
            self.open.push(RULES.len());
            choices.extend(self.term(spelt, node.args()));
            self.open.pop();
        }
        if choices.is_empty() && !node.op.is_basic() {
            let basic = crate::prove::expand::expand(self.dag, node, Dag::fold);
            choices.extend(self.term(basic, node.args()));
        }
        let given: IdSet = node.args().iter().copied().collect();
        // A mask is what people expect, and a product takes a time that depends on its operands on some machines.
        let multiplies = |term: Id| {
            self.dag
                .cone_until(&[term], |id| given.contains(&id))
                .iter()
                .any(|id| !given.contains(id) && self.dag[*id].op == Op::Mul)
        };
        choices
            .into_iter()
            .min_by_key(|&term| (node.op == Op::Select && multiplies(term), self.target.price(self.dag, term, &given)))
    }
}

pub(super) fn within(repertoire: Repertoire, dag: &mut Dag, root: Id, target: &Target) -> Option<Id> {
    Definer { dag, repertoire, target, open: Vec::new(), steps: 0 }.term(root, &[])
}
