//! The terms, inputs and memory that lowering builds. Two functions that are compared share one builder, so that what
//! they have in common is the same term.

use super::Lanes;
use super::heap::{Memory, Object, ObjectId, State};
use crate::ir::{Dag, Id, IdMap, Input, Llvm, Node, Op, PINNED, Program, Width};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

/// What an input stands for, which says when a counterexample should show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An argument or a call's result, or a part of one.
    Data,
    /// The next higher limb of the input before it.
    Limb,
    /// Its bits mean nothing. It is poison if the pointer that the input before it stands for is.
    PoisonOfLast,
    /// What a pointer may reach, or whether a call returns.
    Circumstance,
    /// The address at which memory is compared.
    Observer,
}

#[derive(Default)]
pub struct Builder {
    pub dag: Dag<Llvm>,
    pub inputs: Vec<Input>,
    pub roles: Vec<Role>,
    /// What each unknown function gives, by its number.
    pub unknowns: Vec<String>,
    /// What is true of every run, such as that no object wraps round the address space.
    pub axioms: Vec<Id>,
    /// Whether reads of values that may be undef are marked, as a proof needs and the optimizer does not.
    pub(super) marks_reads: bool,
    /// The number of each meaning that a tag about aliasing has.
    pub(super) tag_numbers: FxHashMap<String, usize>,
    by_key: FxHashMap<String, Id>,
    /// For the first nodes of the DAG, whether two reads of each may disagree.
    undef_nodes: Vec<bool>,
    unmarked: IdMap<Id>,
    tags_given: u128,
    pub(super) objects: PrimaryMap<ObjectId, Object>,
    pub(super) objects_by_key: FxHashMap<String, ObjectId>,
    pub(super) states: PrimaryMap<Memory, State>,
    pub(super) known_states: FxHashMap<State, Memory>,
}

impl Builder {
    pub fn for_proof() -> Builder {
        Builder { marks_reads: true, dag: Dag::keeping_folded(), ..Builder::default() }
    }

    pub fn program(&self, roots: Vec<Id>, requires: Vec<Id>) -> Program {
        Program { dag: self.dag.clone(), inputs: self.inputs.clone(), roots, requires }
    }

    pub fn input(&mut self, input: Input, role: Role) -> Id {
        let id = self.dag.input(input.width, self.inputs.len());
        self.inputs.push(input);
        self.roles.push(role);
        id
    }

    /// The input that both functions know by `key`. Whichever asks first says what it is.
    pub(super) fn shared_input(&mut self, key: String, input: Input, role: Role) -> Id {
        if let Some(&known) = self.by_key.get(&key) {
            return known;
        }
        let id = self.input(input, role);
        self.by_key.insert(key, id);
        id
    }

    /// A shared input that is never poison or undef.
    pub(super) fn circumstance(&mut self, name: String, width: Width) -> Id {
        self.shared_input(format!("{name} {width}"), Input::plain(name, width), Role::Circumstance)
    }

    /// The unknown function called `name`, at `key`.
    pub(super) fn unknown(&mut self, name: &str, key: Id, width: Width) -> Id {
        let number = self.unknowns.iter().position(|known| known == name).unwrap_or_else(|| {
            self.unknowns.push(name.to_owned());
            self.unknowns.len() - 1
        });
        self.dag.add(Node { imm: number as u128, ..Node::new(Op::Unknown, width, &[key]) })
    }

    pub(super) fn op(&mut self, op: Op, args: &[Id]) -> Id {
        self.dag.simplify_op(op, args)
    }

    pub(super) fn op_constant(&mut self, op: Op, a: Id, value: u128) -> Id {
        self.dag.simplify_constant(op, a, value)
    }

    pub(super) fn resize(&mut self, a: Id, width: Width, extension: Op) -> Id {
        self.dag.simplify_resize(a, width, extension)
    }

    /// A select whose condition is not poison in any run that matters, so that it may be left out.
    pub fn choose(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        if yes == no {
            return yes;
        }
        let is_bool = self.dag[yes].width == Width::BOOL;
        if is_bool && self.dag[yes].constant() == Some(1) && self.dag[no].constant() == Some(0) {
            return condition;
        }
        self.op(Op::Select, &[condition, yes, no])
    }

    /// That `then` holds wherever all of `conditions` do. Each need have a value only where those before it hold.
    pub fn implies(&mut self, conditions: &[Id], then: Id) -> Id {
        let always = self.dag.truth(true);
        conditions.iter().rev().fold(then, |inner, &condition| self.choose(condition, inner, always))
    }

    /// Whether all of `conditions` hold. It is poison if any is.
    pub(super) fn all(&mut self, conditions: &[Id]) -> Id {
        let mut all = self.dag.truth(true);
        for &condition in conditions {
            all = self.op(Op::And, &[all, condition]);
        }
        all
    }

    /// `value` where `condition` holds, and otherwise poison.
    pub fn poison_unless(&mut self, condition: Id, value: Id) -> Id {
        if self.dag[condition].constant() == Some(1) {
            return value;
        }
        let poison = self.dag.poison(self.dag[value].width);
        if self.dag[condition].op == Op::Poison {
            return poison;
        }
        self.op(Op::Select, &[condition, value, poison])
    }

    /// True, or poison if `value` is.
    pub fn is_not_poison(&mut self, value: Id) -> Id {
        let node = &self.dag[value];
        if node.op == Op::Input && self.inputs[node.imm as usize].noundef {
            return self.dag.truth(true);
        }
        self.op(Op::Eq, &[value, value])
    }

    /// Whether two reads of a term may disagree.
    pub(super) fn may_be_undef(&mut self, id: Id) -> bool {
        for node in &self.dag.nodes()[self.undef_nodes.len()..] {
            let may_be_undef = match node.op {
                Op::Undef => true,
                Op::Input => self.inputs[node.imm as usize].may_be_undef,
                Op::Freeze => false,
                Op::Use if node.imm == PINNED => false,
                _ => node.args().iter().any(|arg| self.undef_nodes[arg.index()]),
            };
            self.undef_nodes.push(may_be_undef);
        }
        self.undef_nodes[id.index()]
    }

    /// One read of a value. Within one instruction, the reads of a value's lanes share a tag, and no others do.
    pub fn read(&mut self, value: Id, tag: u128) -> Id {
        if self.marks_reads && self.may_be_undef(value) { self.dag.read(value, tag) } else { value }
    }

    /// A tag that no other read has. Those below the first are for the operands of an instruction.
    pub fn fresh_tag(&mut self) -> u128 {
        const FIRST: u128 = 1 << 32;
        self.tags_given += 1;
        FIRST + self.tags_given
    }

    /// True if `value` is the same on every read, and false or poison if not.
    pub fn is_defined(&mut self, value: Id) -> Id {
        if !self.marks_reads {
            return self.dag.is_not_poison(value);
        }
        if !self.may_be_undef(value) {
            return self.is_not_poison(value);
        }
        let (first, second) = (self.dag.read(value, 0), self.dag.read(value, 1));
        self.dag.op(Op::Eq, &[first, second])
    }

    /// A value that is required to be the same on every read, as one that is read only once.
    pub(super) fn pinned(&mut self, value: Id) -> Id {
        if !self.marks_reads || !self.may_be_undef(value) {
            return value;
        }
        // If all ways to read it agree, one of them will do: that in which every read under it agrees.
        let (marked, unmarked) = (&self.undef_nodes, &self.unmarked);
        let is_settled = |id: Id| !marked[id.index()] || unmarked.contains_key(&id);
        let mut pending = self.dag.cone_until(&[value], is_settled);
        pending.retain(|&id| !is_settled(id));
        for id in pending {
            let node = self.dag[id].map(|arg| self.unmarked.get(&arg).copied().unwrap_or(arg));
            let plain = if node.op == Op::Use { node.operands[0] } else { self.dag.add(node) };
            self.unmarked.insert(id, plain);
        }
        self.dag.read(self.unmarked[&value], PINNED)
    }

    /// As [`Builder::pinned`], but poison unless the value is the same on every read.
    pub(super) fn pinned_or_poison(&mut self, value: Id) -> Id {
        if !self.marks_reads || !self.may_be_undef(value) {
            return value;
        }
        let (is_defined, pinned) = (self.is_defined(value), self.pinned(value));
        self.poison_unless(is_defined, pinned)
    }

    /// A term that selects among constants, with each constant replaced by the term that `leaf` gives for it.
    pub fn map_cases(&mut self, cases: Id, leaf: &mut dyn FnMut(&mut Builder, u128) -> Id) -> Id {
        let mut new: IdMap<Id> = IdMap::default();
        for id in self.case_nodes(cases) {
            let node = self.dag[id];
            let [first, yes, no] = node.operands;
            let mapped = match node.op {
                Op::Select => self.choose(first, new[&yes], new[&no]),
                Op::Use if self.dag[new[&first]].op == Op::Const => new[&first],
                Op::Use => self.dag.read(new[&first], node.imm),
                _ => leaf(self, node.imm),
            };
            new.insert(id, mapped);
        }
        new[&cases]
    }

    /// The constants that such a term may be, in order.
    pub fn cases(&self, cases: Id) -> Vec<u128> {
        let mut values: Vec<u128> = self.case_nodes(cases).iter().filter_map(|&id| self.dag[id].constant()).collect();
        values.sort_unstable();
        values
    }

    /// The lanes that `each` has for whichever constant such a term is. It has them in the order of [`Builder::cases`].
    pub(super) fn pick_by_case(&mut self, cases: Id, each: &[Lanes]) -> Lanes {
        let values = self.cases(cases);
        let position = |case: u128| values.binary_search(&case).expect("it is one of the cases");
        (0..each[0].len()).map(|lane| self.map_cases(cases, &mut |_, case| each[position(case)][lane])).collect()
    }

    /// Whether such a term is `value`.
    pub fn is_case(&mut self, cases: Id, value: u128) -> Id {
        self.map_cases(cases, &mut |build, case| build.dag.truth(case == value))
    }

    /// The selects, reads and constants of such a term, without the conditions, operands first.
    fn case_nodes(&self, cases: Id) -> Vec<Id> {
        let mut found = std::collections::BTreeSet::new();
        let mut pending = vec![cases];
        while let Some(id) = pending.pop() {
            let node = &self.dag[id];
            if !found.insert(id) {
                continue;
            }
            match node.op {
                Op::Select => pending.extend(&node.operands[1..]),
                Op::Use => pending.push(node.operands[0]),
                op => assert_eq!(op, Op::Const, "the term selects among constants"),
            }
        }
        found.into_iter().collect()
    }
}
