//! A region's window: what it owns, a little of what lies behind that, and the conditions under which it runs.

use super::facts::FunctionFacts;
use super::partition::{Cone, Partition};
use super::price::instruction_cost;
use crate::engine::cost::Target;
use crate::engine::solve::Region;
use crate::ir::{Constraints, Flags, Id, IdMap, Input, Op, Width};
use crate::llvm::{Kind, Module, Value};
use crate::lower::{self, Builder, Condition, Lowerer, Member, Window};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many instructions that other code also needs are looked into, and how many beside the region are offered.
const MAX_SHARED: usize = 12;
const MAX_NEIGHBOURS: usize = 6;
/// How many dominators are searched for conditions, how many are used, and how large each may be.
const MAX_DOMINATORS: usize = 100;
const MAX_CONDITIONS: usize = 12;
const MAX_CONDITION_SIZE: usize = 16;
const MAX_BRANCH_TARGETS: usize = 8;

/// A window, and the region that it makes.
pub(super) struct View {
    pub window: Window,
    pub region: Region,
    /// The values that exist by the time that the root does, by their terms.
    pub existing: IdMap<Value>,
    /// The value that each input of the region is.
    pub inputs: Vec<Value>,
}

pub(super) struct Windows<'w> {
    module: &'w Module<'w>,
    pub partition: Partition<'w>,
    may_be_undef: EntitySet<Value>,
    /// The assumptions that speak of each value.
    assumptions: FxHashMap<Value, Vec<Value>>,
    /// What the regions that have a freeze own. A rewrite may choose such a freeze anew, so others do not look inside.
    private: FxHashSet<Value>,
}

/// The values of a window, in the order that they were found. Those that are not open are its inputs.
#[derive(Default)]
struct Members {
    all: Vec<Value>,
    is_open: FxHashMap<Value, bool>,
}

impl Members {
    fn contains(&self, value: Value) -> bool {
        self.is_open.contains_key(&value)
    }

    fn add(&mut self, value: Value) {
        if !self.contains(value) {
            self.all.push(value);
            self.is_open.insert(value, false);
        }
    }
}

impl<'w> Windows<'w> {
    pub fn new(module: &'w Module, partition: Partition<'w>) -> Self {
        let function = partition.function;
        let has_freeze = |cone: &&Cone| cone.owned.iter().any(|&value| function[value].is_freeze());
        let private = partition.cones.iter().filter(has_freeze).flat_map(|cone| cone.owned.clone()).collect();
        let may_be_undef = lower::may_be_undef(function);
        let mut windows = Windows { module, partition, may_be_undef, assumptions: FxHashMap::default(), private };
        let is_assumption =
            |&value: &Value| matches!(function[value].kind, Kind::Assume) && function.is_scalar_control(value);
        for assume in function.reachable().filter(is_assumption) {
            for value in windows.behind(assume) {
                windows.assumptions.entry(value).or_default().push(assume);
            }
        }
        windows
    }

    /// Whether a value is logic that is the same wherever it is computed.
    fn is_plain(&self, value: Value) -> bool {
        let instruction = &self.partition.function[value];
        instruction.is_logic
            && matches!(instruction.kind, Kind::Op(..))
            && !instruction.is_freeze()
            && !self.private.contains(&value)
    }

    /// Whether only its own region may read a value.
    pub fn is_private(&self, value: Value, reader: Value) -> bool {
        self.private.contains(&value) && self.partition.owner[value].is_some_and(|root| root != value && root != reader)
    }

    /// The first few values behind a branch or an assumption.
    fn behind(&self, user: Value) -> Vec<Value> {
        let mut found = self.partition.operands(user);
        let mut next = 0;
        while next < found.len() && found.len() < MAX_CONDITION_SIZE {
            if self.is_plain(found[next]) {
                found.extend(self.partition.operands(found[next]));
            }
            next += 1;
        }
        found
    }

    /// Opens a value, and whatever under it cannot be an input: it is not an integer, or not there before `root`.
    fn open(&self, members: &mut Members, value: Value, root: Value) {
        let function = self.partition.function;
        let mut pending = vec![(value, true)];
        while let Some((value, is_wanted)) = pending.pop() {
            members.add(value);
            let can_be_input = function[value].width().is_some() && function.precedes(value, root);
            if (is_wanted || !can_be_input) && !members.is_open[&value] {
                members.is_open.insert(value, true);
                pending.extend(self.partition.operands(value).into_iter().map(|operand| (operand, false)));
            }
        }
    }

    /// Opens some of the values that other code needs too.
    fn open_shared(&self, members: &mut Members, root: Value) {
        let limit = members.all.len() + MAX_SHARED;
        let mut next = 0;
        while next < members.all.len() && members.all.len() < limit {
            let value = members.all[next];
            // One that may read an undef twice could not be reused, so it serves better as an input.
            let undef_operands = self.partition.function[value].uses().filter(|&used| self.may_be_undef.contains(used));
            if self.is_plain(value) && undef_operands.count() < 2 {
                self.open(members, value, root);
            }
            next += 1;
        }
    }

    /// The branch or the assumption that makes a condition.
    fn maker(&self, condition: Condition) -> Value {
        let function = self.partition.function;
        match condition {
            Condition::Entered(block) => function.blocks[function.cfg.predecessors[block][0]].terminator,
            Condition::Assumed(assume) => assume,
        }
    }

    /// The branches and assumptions before `root` that speak of a member.
    fn conditions(&self, members: &Members, root: Value) -> Vec<Condition> {
        let function = self.partition.function;
        let mut found = Vec::new();
        let dominators = std::iter::successors(Some(function[root].block), |&block| function.cfg.dominator[block]);
        for block in dominators.take(MAX_DOMINATORS).filter(|&block| function.cfg.predecessors[block].len() == 1) {
            let branch = self.maker(Condition::Entered(block));
            let is_small = function.is_scalar_branch(branch) && function[branch].targets.len() <= MAX_BRANCH_TARGETS;
            if is_small && self.behind(branch).into_iter().any(|value| members.contains(value)) {
                found.push(Condition::Entered(block));
            }
        }
        let about_members = members.all.iter().filter_map(|value| self.assumptions.get(value));
        let mut assumptions: Vec<Value> =
            about_members.flat_map(|all| all.iter().take(MAX_DOMINATORS)).copied().collect();
        assumptions.sort_unstable();
        assumptions.dedup();
        found.extend(assumptions.into_iter().filter(|&assume| function.precedes(assume, root)).map(Condition::Assumed));
        found.truncate(MAX_CONDITIONS);
        found
    }

    /// Adds earlier values that are computed from members alone, in case the region's is one of them.
    fn add_neighbours(&self, members: &mut Members, root: Value) {
        let function = self.partition.function;
        let limit = members.all.len() + MAX_NEIGHBOURS;
        let has_remainder = matches!(function[root].kind, Kind::Op(Op::URem | Op::SRem, _));
        let mut next = 0;
        while next < members.all.len() && members.all.len() < limit {
            for &user in self.partition.users[members.all[next]].iter().take(2 * MAX_NEIGHBOURS) {
                let instruction = &function[user];
                // A quotient makes every proof harder, and is of use only to a remainder.
                let is_wanted = |op: Op| !op.is_division() || has_remainder;
                let is_harmless = matches!(instruction.kind, Kind::Op(op, Flags::NONE) if is_wanted(op))
                    && instruction.attributes.hull() == Constraints::default()
                    && self.is_plain(user);
                let is_new = !members.contains(user) && instruction.uses().all(|used| members.contains(used));
                if is_harmless && is_new && function.is_reachable(user) && function.precedes(user, root) {
                    self.open(members, user, root);
                }
            }
            next += 1;
        }
    }

    fn window(&self, cone: &Cone) -> Window {
        let (function, root) = (self.partition.function, cone.root);
        let mut members = Members::default();
        for &value in cone.owned.iter().filter(|&&value| self.partition.open.contains(value)) {
            self.open(&mut members, value, root);
        }
        self.open_shared(&mut members, root);
        let conditions = self.conditions(&members, root);
        for value in conditions.iter().flat_map(|&condition| self.behind(self.maker(condition))) {
            if self.is_plain(value) {
                self.open(&mut members, value, root);
            }
            members.add(value);
        }
        self.add_neighbours(&mut members, root);
        members.all.sort_unstable_by_key(|&value| (!function[value].is_parameter(), function.position(value)));
        let members = members.all.iter().map(|&value| Member { value, is_open: members.is_open[&value] }).collect();
        Window { root, members, conditions }
    }

    /// The region of a cone. Without `facts`, its inputs have only what their own instructions promise.
    pub fn view(&self, cone: &Cone, facts: Option<&FunctionFacts>, target: &Target) -> View {
        let (function, root) = (self.partition.function, cone.root);
        let window = self.window(cone);
        let describe = |value: Value, width: Width| {
            let instruction = &function[value];
            let own = instruction.as_input(width);
            let constraints = facts
                .filter(|_| instruction.is_logic)
                .map_or(own.constraints.clone(), |facts| facts.constraints(value));
            Input {
                may_be_undef: self.may_be_undef.contains(value),
                noundef: own.noundef || instruction.is_freeze(),
                constraints,
                ..own
            }
        };
        let mut build = Builder::default();
        let mut lowerer = Lowerer::new(&mut build, self.module);
        let frame = lowerer.window(function, &window, describe).expect("a window is made of logic");
        let requires = lowerer.behaviour.requires;
        let term = |value: Value| -> Id { frame.terms[&value][0] };

        let values = window.members.iter().rev().map(|member| member.value);
        let before_root = values.filter(|&value| function[value].width().is_some() && function.precedes(value, root));
        // Only a root is sure to outlive the other regions' rewrites, so it is preferred to any value with its term.
        let (roots, others): (Vec<Value>, Vec<Value>) =
            before_root.partition(|&value| self.partition.owner[value] == Some(value));
        let mut free: Vec<Id> =
            roots.iter().map(|&value| term(value)).filter(|&id| build.dag[id].op.arity() > 0).collect();
        free.sort_unstable();
        free.dedup();
        let mut existing: IdMap<Value> = others.iter().chain(&roots).map(|&value| (term(value), value)).collect();
        // A phi may come to a constant, which new code writes as one.
        existing.retain(|&id, _| !matches!(build.dag[id].op, Op::Const | Op::Poison));
        let counted = cone.owned.iter().map(|&value| instruction_cost(function, value, target)).sum();
        let region = Region { program: build.program(vec![term(root)], requires), free, counted };
        let inputs = window.members.iter().filter(|member| !member.is_open).map(|member| member.value).collect();
        View { window, region, existing, inputs }
    }
}
