//! A rule in the making: terms at the widths where it was found, whose inputs may stand for constants.

use super::core::Core;
use crate::ir::{Dag, Id, IdMap, IdSet, Node, Op, Width};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    /// A constant of the left side, and the value that it had.
    Symbol(u128),
    /// A constant of the right side, to be expressed through the symbols, and the value that it had.
    Hole(u128),
    /// The number of bits in one of the sketch's types.
    WidthOf(Width),
    IntMin,
}

/// How much of a core's constants is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Boldness {
    /// Each is a number.
    Numbers,
    /// Those that are the width or an extreme value are named as such.
    Names,
    /// Any other value is a symbol.
    Unnamed,
    EachValue,
    EachUse,
}

/// For each of a sketch's widths, another.
pub(super) type Scale = Vec<Width>;

#[derive(Clone, Default)]
pub(super) struct Sketch {
    pub dag: Dag,
    pub inputs: Vec<(Width, Role)>,
    pub lhs: Id,
    pub rhs: Id,
    pub conditions: Vec<Id>,
    /// Those above one bit, in order.
    pub widths: Vec<Width>,
}

/// Terms of a sketch at another scale. Its inputs keep their numbers.
pub(super) struct Scaled {
    pub dag: Dag,
    pub widths: Vec<Width>,
    pub ids: IdMap<Id>,
}

impl Sketch {
    pub fn fresh(&mut self, width: Width, role: Role) -> Id {
        self.inputs.push((width, role));
        self.dag.input(width, self.inputs.len() - 1)
    }

    pub fn input(&mut self, width: Width, role: Role) -> Id {
        match self.inputs.iter().position(|&input| input == (width, role)) {
            Some(number) => self.dag.input(width, number),
            None => self.fresh(width, role),
        }
    }

    pub fn role(&self, id: Id) -> Option<Role> {
        (self.dag[id].op == Op::Input).then(|| self.inputs[self.dag[id].imm as usize].1)
    }

    pub fn is_symbol(&self, id: Id) -> bool {
        matches!(self.role(id), Some(Role::Symbol(_)))
    }

    /// The numbers of the symbols that the left side uses.
    pub fn left_symbols(&self) -> Vec<usize> {
        let used = self.dag.cone(&[self.lhs]).into_iter().filter(|&id| self.is_symbol(id));
        used.map(|id| self.dag[id].imm as usize).collect()
    }

    /// The numbers of the inputs whose role `is_wanted`.
    pub fn numbers(&self, is_wanted: fn(Role) -> bool) -> Vec<usize> {
        (0..self.inputs.len()).filter(|&number| is_wanted(self.inputs[number].1)).collect()
    }

    pub fn symbols(&self) -> Vec<usize> {
        self.numbers(|role| matches!(role, Role::Symbol(_)))
    }

    /// What each input was in the core; 0 for a variable.
    pub fn originals(&self) -> Vec<u128> {
        let original = |&(width, role): &(Width, Role)| match role {
            Role::Value => 0,
            Role::Symbol(value) | Role::Hole(value) => value,
            Role::WidthOf(of) => of.value() & width.mask(),
            Role::IntMin => width.sign_bit(),
        };
        self.inputs.iter().map(original).collect()
    }

    /// A term for a value that means the same at any width.
    pub fn named(&mut self, width: Width, value: u128) -> Option<Id> {
        let [whole, last] =
            [value, value.wrapping_add(1)].map(|bits| self.widths.iter().copied().find(|of| of.value() == bits));
        Some(match (whole, last) {
            _ if value <= 1 || value == width.mask() => self.dag.constant(width, value),
            (Some(of), _) => self.input(width, Role::WidthOf(of)),
            (_, Some(of)) => {
                let bits = self.input(width, Role::WidthOf(of));
                self.dag.op_constant(Op::Sub, bits, 1)
            }
            _ if value == width.sign_bit() => self.input(width, Role::IntMin),
            _ if value == width.sign_bit() - 1 => {
                let least = self.input(width, Role::IntMin);
                self.dag.not(least)
            }
            _ => return None,
        })
    }

    /// Copies a term of the core, with `constant` for each use of one that is not part of a complement or a negation.
    fn copy(
        &mut self,
        core: &Core,
        root: Id,
        new: &mut IdMap<Id>,
        mut constant: impl FnMut(&mut Self, Width, u128) -> Id,
    ) -> Id {
        let mut operand =
            |sketch: &mut Self, new: &IdMap<Id>, user: Option<&Node>, id: Id| match core.dag[id].constant() {
                Some(value) => {
                    let width = core.dag[id].width;
                    let is_sign = user.is_some_and(|user| match user.op {
                        Op::Xor => value == width.mask(),
                        op => op == Op::Sub && value == 0 && user.operands[0] == id,
                    });
                    if is_sign || width == Width::BOOL {
                        sketch.dag.constant(width, value)
                    } else {
                        constant(sketch, width, value)
                    }
                }
                None => new[&id],
            };
        for id in core.dag.cone(&[root]).into_iter().filter(|&id| core.dag[id].op != Op::Const) {
            if !new.contains_key(&id) {
                let node = core.dag[id].map(|arg| operand(self, new, Some(&core.dag[id]), arg));
                new.insert(
                    id,
                    if node.op == Op::Input { self.fresh(node.width, Role::Value) } else { self.dag.add(node) },
                );
            }
        }
        operand(self, new, None, root)
    }

    pub fn of(core: &Core, boldness: Boldness) -> Sketch {
        let mut widths: Vec<Width> =
            core.dag.nodes().iter().map(|node| node.width).filter(|&width| width != Width::BOOL).collect();
        widths.sort_unstable();
        widths.dedup();
        let (mut sketch, mut new) = (Sketch { widths, ..Sketch::default() }, IdMap::default());
        let literal = |sketch: &mut Sketch, width: Width, value: u128| {
            let named = (boldness >= Boldness::Names).then(|| sketch.named(width, value)).flatten();
            named.unwrap_or_else(|| sketch.dag.constant(width, value))
        };
        sketch.lhs = sketch.copy(core, core.lhs, &mut new, |sketch, width, value| match boldness {
            Boldness::EachUse => sketch.fresh(width, Role::Symbol(value)),
            Boldness::EachValue => sketch.input(width, Role::Symbol(value)),
            Boldness::Unnamed => sketch.named(width, value).unwrap_or_else(|| sketch.input(width, Role::Symbol(value))),
            _ => literal(sketch, width, value),
        });
        // A condition speaks of the left side's own constants, or of a width.
        for &condition in &core.conditions {
            let copy = sketch.copy(core, condition, &mut new.clone(), |sketch, width, value| {
                let is_symbol =
                    sketch.inputs.contains(&(width, Role::Symbol(value))) && value != 0 && value != width.value();
                match () {
                    _ if is_symbol => sketch.input(width, Role::Symbol(value)),
                    _ if boldness < Boldness::Unnamed => literal(sketch, width, value),
                    _ if boldness > Boldness::Unnamed
                        && value > 1
                        && value != width.value()
                        && value != width.mask() =>
                    {
                        sketch.input(width, Role::Hole(value))
                    }
                    _ => sketch.named(width, value).unwrap_or_else(|| sketch.input(width, Role::Hole(value))),
                }
            });
            sketch.conditions.push(copy);
        }
        sketch.rhs = sketch.copy(core, core.rhs, &mut new, |sketch, width, value| match boldness {
            Boldness::EachUse => sketch.fresh(width, Role::Hole(value)),
            Boldness::EachValue | Boldness::Unnamed => sketch.input(width, Role::Hole(value)),
            _ => literal(sketch, width, value),
        });
        sketch
    }

    pub fn roots(&self) -> Vec<Id> {
        [&[self.lhs, self.rhs], &self.conditions[..]].concat()
    }

    /// Puts terms for inputs, given by number. A condition that this makes trivial goes.
    pub fn substitute(&mut self, terms: &FxHashMap<usize, Id>) {
        let (roots, inputs, mut varying) = (self.roots(), &self.inputs, IdSet::default());
        // Only terms over constants are folded: the others have to stay as the left side spells them.
        let change = |dag: &mut Dag, id: Id, node: Node| {
            let is_input = node.op == Op::Input;
            if (is_input && inputs[node.imm as usize].1 == Role::Value)
                || dag[id].args().iter().any(|arg| varying.contains(arg))
            {
                varying.insert(id);
                return dag.add(node);
            }
            terms
                .get(&(node.imm as usize))
                .filter(|_| is_input)
                .copied()
                .unwrap_or_else(|| if dag[id] == node { id } else { dag.fold(node) })
        };
        let new = self.dag.rebuild(&roots, change);
        (self.lhs, self.rhs) = (new[&self.lhs], new[&self.rhs]);
        self.conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        self.conditions.retain(|&condition| {
            let folded = self.dag.fold(self.dag[condition]);
            self.dag[folded].constant() != Some(1)
        });
    }

    /// With the symbols that make a proof hard (factors, divisors and shift amounts) as they were in the core, if there are
    /// some of those and some others.
    pub fn eased(&self) -> Option<Sketch> {
        let (mut sketch, mut terms) = (self.clone(), FxHashMap::default());
        for node in self.dag.cone(&[self.lhs]).into_iter().map(|id| self.dag[id]) {
            let is_hard = node.op == Op::Mul || node.op.is_division() || node.op.is_shift();
            if let Some(Role::Symbol(value)) = self.role(node.operands[1]).filter(|_| is_hard) {
                let term = sketch.named(node.width, value).unwrap_or_else(|| sketch.dag.constant(node.width, value));
                terms.insert(self.dag[node.operands[1]].imm as usize, term);
            }
        }
        sketch.substitute(&terms);
        (1..self.left_symbols().len()).contains(&terms.len()).then_some(sketch)
    }

    /// `None` if some operator does not exist at that scale.
    pub fn scaled(&self, roots: &[Id], scale: &Scale) -> Option<Scaled> {
        let other = |width: Width| self.widths.binary_search(&width).map_or(width, |at| scale[at]);
        let (mut dag, mut ids) = (Dag::default(), IdMap::default());
        for id in self.dag.cone(roots) {
            let (old, width) = (&self.dag[id], other(self.dag[id].width));
            let built = match (self.role(id), old.constant()) {
                (Some(Role::WidthOf(of)), _) => dag.constant(width, other(of).value()),
                (Some(Role::IntMin), _) => dag.constant(width, width.sign_bit()),
                (_, Some(value)) => dag.constant(width, old.width.signed(value) as u128),
                _ => {
                    let node =
                        Some(Node { width, ..old.map(|arg| ids[&arg]) }).filter(|node| dag.is_well_typed(node))?;
                    dag.add(node)
                }
            };
            ids.insert(id, built);
        }
        Some(Scaled { dag, widths: self.inputs.iter().map(|&(width, _)| other(width)).collect(), ids })
    }
}
