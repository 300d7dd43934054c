//! From a core to a sketch: which of its constants become symbols, holes or names.

use super::core::Core;
use super::sketch::{Role, Sketch, shift_amount};
use super::words;
use crate::ir::{Dag, Id, IdMap, IdSet, Op, Signature, Width};

/// What becomes of a core's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Generality {
    /// Each stays a number.
    Numbers,
    /// Those that are the width or an extreme value are named as such.
    Names,
    /// Any other value is a symbol.
    SymbolUnlessNamed,
    /// Every value is a symbol, and equal values share one.
    SymbolForEachValue,
    /// Equal values, too, get a symbol each, in case they are equal by chance.
    SymbolForEachUse,
}

/// One use of a constant in a core.
#[derive(Clone, Copy)]
struct Use {
    width: Width,
    value: u128,
    is_count: bool,
}

#[derive(Clone, Copy)]
enum Part {
    Left,
    Condition,
    Right,
}

/// The values that an operation treats as quantities of one kind: it adds, compares or selects them.
fn values_of_one_kind(dag: &Dag, id: Id) -> Vec<Id> {
    let node = &dag[id];
    let mut values = match node.op.signature() {
        Signature::Predicate | Signature::Ordering => node.args().to_vec(),
        Signature::Select => vec![node.operands[1], node.operands[2], id],
        Signature::Cast | Signature::Uniform(2) if !node.op.is_shift() => [node.args(), &[id]].concat(),
        _ => Vec::new(),
    };
    values.retain(|&value| dag[value].op != Op::Const && dag[value].width != Width::BOOL);
    values
}

/// The values of a core that count bits: shift amounts, counts of zeros and ones, and whatever is of one kind with those.
fn bit_counts(core: &Core) -> IdSet {
    let dag = &core.dag;
    let mut counts: IdSet = dag.nodes().iter().filter_map(shift_amount).collect();
    counts.extend(dag.ids().filter(|&id| matches!(dag[id].op, Op::Ctlz | Op::Cttz | Op::Ctpop)));
    loop {
        let before = counts.len();
        for id in dag.ids() {
            let values = values_of_one_kind(dag, id);
            if values.iter().any(|value| counts.contains(value)) {
                counts.extend(values);
            }
        }
        if counts.len() == before {
            return counts;
        }
    }
}

/// Copies a core into a sketch.
struct Drafter<'a> {
    core: &'a Core,
    generality: Generality,
    /// The [`bit_counts`] of the core.
    counts: IdSet,
    sketch: Sketch,
    /// Of the nodes that are not constants.
    copies: IdMap<Id>,
}

impl Drafter<'_> {
    /// A name for the constant. Only a count of bits is named after a width: a 7 is seldom there because of an `i8`.
    fn name(&mut self, used: Use) -> Option<Id> {
        let Use { width, value, is_count } = used;
        if self.generality == Generality::Numbers {
            return None;
        }
        if is_count { self.sketch.named(width, value) } else { self.sketch.extreme(width, value) }
    }

    fn leaf(&mut self, used: Use, role: Role) -> Id {
        let id = if self.generality == Generality::SymbolForEachUse {
            self.sketch.fresh(used.width, role)
        } else {
            self.sketch.input(used.width, role)
        };
        if used.is_count {
            self.sketch.counts.insert(id);
        }
        id
    }

    /// A symbol of the left side that had this value. Of several, one that is used in the same way comes first.
    fn symbol_for(&self, used: Use) -> Option<Id> {
        let sketch = &self.sketch;
        let had_value =
            |&id: &Id| sketch.dag[id].width == used.width && sketch.role(id) == Some(Role::Symbol(used.value));
        let is_used_otherwise = |id: &Id| sketch.counts.contains(id) != used.is_count;
        sketch.dag.ids().filter(had_value).min_by_key(is_used_otherwise)
    }

    /// A condition speaks of the left side's own constants, or of a width.
    fn condition_constant(&mut self, used: Use) -> Id {
        let Use { width, value, is_count } = used;
        let is_width = is_count && value == width.value();
        if value != 0
            && !is_width
            && let Some(symbol) = self.symbol_for(used)
        {
            return symbol;
        }
        let keeps_name =
            self.generality == Generality::SymbolUnlessNamed || is_width || words::is_extreme(width, value);
        if keeps_name && let Some(name) = self.name(used) {
            return name;
        }
        self.sketch.input(width, Role::Hole(value))
    }

    fn constant(&mut self, used: Use, part: Part) -> Id {
        let Use { width, value, .. } = used;
        if width == Width::BOOL {
            return self.sketch.dag.constant(width, value);
        }
        if self.generality <= Generality::Names {
            return self.name(used).unwrap_or_else(|| self.sketch.dag.constant(width, value));
        }
        match part {
            Part::Left if self.generality == Generality::SymbolUnlessNamed => {
                self.name(used).unwrap_or_else(|| self.leaf(used, Role::Symbol(value)))
            }
            Part::Left => self.leaf(used, Role::Symbol(value)),
            Part::Condition => self.condition_constant(used),
            Part::Right => self.leaf(used, Role::Hole(value)),
        }
    }

    fn operand(&mut self, user: Id, id: Id, part: Part) -> Id {
        let dag = &self.core.dag;
        let Some(value) = dag[id].constant() else { return self.copies[&id] };
        let width = dag[id].width;
        // The constant of a complement or a negation is part of the operator.
        let is_complement = dag[user].op == Op::Xor && value == width.mask();
        let is_negation = dag[user].op == Op::Sub && value == 0 && dag[user].operands[0] == id;
        if is_complement || is_negation {
            return self.sketch.dag.constant(width, value);
        }
        let is_count = shift_amount(&dag[user]) == Some(id)
            || values_of_one_kind(dag, user).iter().any(|other| self.counts.contains(other));
        self.constant(Use { width, value, is_count }, part)
    }

    fn copy(&mut self, root: Id, part: Part) -> Id {
        let dag = &self.core.dag;
        if let Some(value) = dag[root].constant() {
            let is_count = self.counts.contains(&self.core.lhs);
            return self.constant(Use { width: dag[root].width, value, is_count }, part);
        }
        for id in dag.cone(&[root]) {
            if dag[id].op == Op::Const || self.copies.contains_key(&id) {
                continue;
            }
            let copy = if dag[id].op == Op::Input {
                self.sketch.fresh(dag[id].width, Role::Variable)
            } else {
                let node = dag[id].map(|arg| self.operand(id, arg, part));
                self.sketch.dag.add(node)
            };
            self.copies.insert(id, copy);
        }
        self.copies[&root]
    }
}

impl Sketch {
    pub(super) fn of(core: &Core, generality: Generality) -> Sketch {
        let mut widths: Vec<Width> = core.dag.nodes().iter().map(|node| node.width).collect();
        widths.retain(|&width| width != Width::BOOL);
        widths.sort_unstable();
        widths.dedup();
        let sketch = Sketch { widths, ..Sketch::default() };
        let mut drafter = Drafter { core, generality, counts: bit_counts(core), sketch, copies: IdMap::default() };
        let lhs = drafter.copy(core.lhs, Part::Left);
        let rhs = drafter.copy(core.rhs, Part::Right);
        let conditions = core.conditions.iter().map(|&condition| drafter.copy(condition, Part::Condition)).collect();
        Sketch { lhs, rhs, conditions, ..drafter.sketch }
    }
}
