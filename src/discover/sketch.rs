//! A rule in the making: terms at the widths where it was found, whose inputs may stand for constants.

use super::core::Core;
use super::words;
use crate::ir::{Dag, Id, IdMap, IdSet, Node, Op, Signature, Width};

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

/// What becomes of a core's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Generality {
    /// Each stays a number.
    Numbers,
    /// Those that are the width or an extreme value are named as such.
    Names,
    /// Any other value is a symbol.
    SymbolUnlessNamed,
    SymbolForEachValue,
    SymbolForEachUse,
}

/// For each of a sketch's widths, another.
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

/// The operand of a shift or a funnel shift that says how far.
pub(super) fn shift_amount(node: &Node) -> Option<Id> {
    if node.op.is_shift() || node.op.is_funnel() { node.args().last().copied() } else { None }
}

/// The values that an operation treats as quantities of one kind: it adds, compares or selects them.
fn alike(dag: &Dag, id: Id) -> Vec<Id> {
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

/// The values of a core that count bits: shift amounts, counts of zeros and ones, and whatever is alike to those.
fn bit_counts(core: &Core) -> IdSet {
    let dag = &core.dag;
    let mut counts: IdSet = dag.nodes().iter().filter_map(shift_amount).collect();
    counts.extend(dag.ids().filter(|&id| matches!(dag[id].op, Op::Ctlz | Op::Cttz | Op::Ctpop)));
    loop {
        let before = counts.len();
        for id in dag.ids() {
            let values = alike(dag, id);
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
        let is_count =
            shift_amount(&dag[user]) == Some(id) || alike(dag, user).iter().any(|other| self.counts.contains(other));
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
    pub fn of(core: &Core, generality: Generality) -> Sketch {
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
    pub fn eased(&self) -> Option<Sketch> {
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
            let built = match (self.role(id), old.constant()) {
                (Some(Role::WidthOf(of)), _) => dag.constant(width, rescale(of).value()),
                (Some(Role::IntMin), _) => dag.constant(width, width.sign_bit()),
                (_, Some(value)) => dag.constant(width, old.width.signed(value) as u128),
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
