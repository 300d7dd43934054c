//! A rule in the making: terms at the widths where it was found, whose inputs may stand for constants.

use super::words;
use crate::ir::{Dag, Id, IdMap, IdSet, Node, Op, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Variable,
    /// A constant of the left side, and the value that it had.
    Symbol(u128),
    /// A constant of the right side or of a condition, to be expressed through the symbols, and the value that it had.
    Hole(u128),
    /// The number of bits in one of the sketch's types.
    WidthOf(Width),
    IntMin,
}

/// For each of a sketch's widths, the width that stands in for it in a trial.
pub(super) type Scale = Vec<Width>;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Leaf {
    pub width: Width,
    pub role: Role,
}

#[derive(Clone, Default)]
pub(super) struct Sketch {
    pub dag: Dag,
    /// The DAG's inputs, by number.
    pub leaves: Vec<Leaf>,
    /// The symbols and holes that are used as a number of bits, as a shift's amount is.
    pub counts: IdSet,
    pub lhs: Id,
    pub rhs: Id,
    pub conditions: Vec<Id>,
    /// Those above one bit, in order.
    pub widths: Vec<Width>,
}

/// Terms of a sketch at another scale. Its inputs keep their numbers.
pub(super) struct Scaled {
    pub dag: Dag,
    /// Of each input.
    pub widths: Vec<Width>,
    pub ids: IdMap<Id>,
}

/// The operand of a shift or a funnel shift that says how far.
pub(super) fn shift_amount(node: &Node) -> Option<Id> {
    if node.op.is_shift() || node.op.is_funnel() { node.args().last().copied() } else { None }
}

impl Sketch {
    /// A new input.
    pub fn fresh(&mut self, width: Width, role: Role) -> Id {
        self.leaves.push(Leaf { width, role });
        self.dag.input(width, self.leaves.len() - 1)
    }

    /// The first input with this width and role, which is added if there is none.
    pub fn input(&mut self, width: Width, role: Role) -> Id {
        match self.leaves.iter().position(|&leaf| leaf == Leaf { width, role }) {
            Some(number) => self.dag.input(width, number),
            None => self.fresh(width, role),
        }
    }

    /// The number of an input.
    pub fn number(&self, input: Id) -> usize {
        self.dag[input].imm as usize
    }

    pub fn role(&self, id: Id) -> Option<Role> {
        if self.dag[id].op == Op::Input { Some(self.leaves[self.number(id)].role) } else { None }
    }

    pub fn is_symbol(&self, id: Id) -> bool {
        matches!(self.role(id), Some(Role::Symbol(_)))
    }

    pub fn has_variable(&self, root: Id) -> bool {
        self.dag.cone(&[root]).iter().any(|&id| self.role(id) == Some(Role::Variable))
    }

    pub fn roots(&self) -> Vec<Id> {
        [&[self.lhs, self.rhs], &self.conditions[..]].concat()
    }

    fn inputs_in_use(&self, is_wanted: fn(Role) -> bool) -> Vec<Id> {
        let mut inputs = self.dag.cone(&self.roots());
        inputs.retain(|&id| self.role(id).is_some_and(is_wanted));
        inputs
    }

    pub fn variables(&self) -> Vec<Id> {
        self.inputs_in_use(|role| role == Role::Variable)
    }

    pub fn symbols(&self) -> Vec<Id> {
        self.inputs_in_use(|role| matches!(role, Role::Symbol(_)))
    }

    pub fn holes(&self) -> Vec<Id> {
        self.inputs_in_use(|role| matches!(role, Role::Hole(_)))
    }

    /// The terms over constants that the left side shifts by.
    pub fn constant_amounts(&self) -> Vec<Id> {
        let amounts = self.dag.cone(&[self.lhs]).into_iter().filter_map(|id| shift_amount(&self.dag[id]));
        amounts.filter(|&amount| !self.has_variable(amount)).collect()
    }

    /// What each input was in the core; 0 for a variable.
    pub fn originals(&self) -> Vec<u128> {
        let original = |leaf: &Leaf| match leaf.role {
            Role::Variable => 0,
            Role::Symbol(value) | Role::Hole(value) => value,
            Role::WidthOf(of) => of.value() & leaf.width.mask(),
            Role::IntMin => leaf.width.sign_bit(),
        };
        self.leaves.iter().map(original).collect()
    }

    /// What one input was in the core.
    pub fn original(&self, input: Id) -> u128 {
        self.originals()[self.number(input)]
    }

    /// A term for 0, 1, -1, or the least or greatest signed value.
    pub fn extreme(&mut self, width: Width, value: u128) -> Option<Id> {
        if value <= 1 || value == width.mask() {
            return Some(self.dag.constant(width, value));
        }
        if !words::is_extreme(width, value) {
            return None;
        }
        let least = self.input(width, Role::IntMin);
        Some(if value == width.sign_bit() { least } else { self.dag.not(least) })
    }

    /// A term for a value that is extreme, or one of the sketch's widths, or one less than that.
    pub fn named(&mut self, width: Width, value: u128) -> Option<Id> {
        if value <= 1 || value == width.mask() {
            return self.extreme(width, value);
        }
        if let Some(&of) = self.widths.iter().find(|of| of.value() == value) {
            return Some(self.input(width, Role::WidthOf(of)));
        }
        if let Some(&of) = self.widths.iter().find(|of| of.value() - 1 == value) {
            let bits = self.input(width, Role::WidthOf(of));
            return Some(self.dag.op_constant(Op::Sub, bits, 1));
        }
        self.extreme(width, value)
    }

    /// Puts terms for inputs. A condition that this makes trivial goes.
    pub fn substitute(&mut self, terms: &IdMap<Id>) {
        let roots = self.roots();
        let varying: IdSet = self.dag.cone(&roots).into_iter().filter(|&id| self.has_variable(id)).collect();
        // Only terms over constants are folded: the others have to stay as the left side has them.
        let change = |dag: &mut Dag, id: Id, node: Node| match terms.get(&id) {
            Some(&term) => term,
            None if varying.contains(&id) || dag[id] == node => dag.add(node),
            None => dag.fold(node),
        };
        let new = self.dag.rebuild(&roots, change);
        self.lhs = new[&self.lhs];
        self.rhs = new[&self.rhs];
        self.conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        self.conditions.retain(|&condition| {
            let folded = self.dag.fold(self.dag[condition]);
            self.dag[folded].constant() != Some(1)
        });
    }

    /// With the symbols that make a proof hard (factors, divisors and shift amounts) as they were in the core, if there
    /// are some of those and some others.
    pub fn with_hard_symbols_fixed(&self) -> Option<Sketch> {
        let mut sketch = self.clone();
        let mut terms = IdMap::default();
        for id in self.dag.cone(&[self.lhs]) {
            let Node { op, width, operands: [_, operand, _], .. } = self.dag[id];
            let is_hard = op == Op::Mul || op.is_division() || op.is_shift();
            if is_hard && let Some(Role::Symbol(value)) = self.role(operand) {
                let name = if op.is_shift() { sketch.named(width, value) } else { None };
                terms.insert(operand, name.unwrap_or_else(|| sketch.dag.constant(width, value)));
            }
        }
        if terms.is_empty() || terms.len() == self.symbols().len() {
            return None;
        }
        sketch.substitute(&terms);
        sketch.absorb_pins();
        Some(sketch)
    }

    /// `None` if some operator does not exist at that scale.
    pub fn scaled(&self, roots: &[Id], scale: &Scale) -> Option<Scaled> {
        let rescale = |width: Width| self.widths.binary_search(&width).map_or(width, |at| scale[at]);
        let mut dag = Dag::default();
        let mut ids = IdMap::default();
        for id in self.dag.cone(roots) {
            let old = &self.dag[id];
            let width = rescale(old.width);
            let built = match self.role(id) {
                Some(Role::WidthOf(of)) => dag.constant(width, rescale(of).value()),
                Some(Role::IntMin) => dag.constant(width, width.sign_bit()),
                // A number keeps its sign, so that -1 is all ones at any width.
                _ if old.op == Op::Const => dag.constant(width, old.width.signed(old.imm) as u128),
                _ => {
                    let node = Node { width, ..old.map(|arg| ids[&arg]) };
                    if !dag.is_well_typed(&node) {
                        return None;
                    }
                    dag.add(node)
                }
            };
            ids.insert(id, built);
        }
        let widths = self.leaves.iter().map(|leaf| rescale(leaf.width)).collect();
        Some(Scaled { dag, widths, ids })
    }
}
