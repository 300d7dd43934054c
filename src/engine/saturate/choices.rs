//! Choosing one e-node for each class so that the term is cheap as a DAG.
//!
//! That is NP-hard, so it is done in two steps. Bottom up, each class takes the e-node whose set of needed classes
//! weighs least, which sees sharing within a subterm. Then one choice at a time is changed while the target's own price
//! falls, which sees sharing between subterms, and folds.

use crate::engine::cost::{Cost, Target};
use crate::ir::{Dag, Id, IdSet, Node};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::cell::Cell;

/// A unit of cost weighs this much. What is less only breaks ties.
pub(super) const COST_WEIGHT: u32 = 256;

/// The most cost that a fold is expected to hide.
const FOLD_SLACK: u32 = 4;

/// Each try at a better choice walks the whole term, so a large term would otherwise take quadratic time.
const MAX_STEPS: u64 = 1_000_000;
/// Building and pricing a class takes as long as this many visits. On a machine it is also matched against the folds.
const STEPS_PER_PRICE: usize = 5;
const STEPS_PER_MACHINE_PRICE: usize = 12;

/// A class that the root can reach. They are numbered from the root down.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClassId(u32);
entity_impl!(ClassId);

const ROOT: ClassId = ClassId(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct EnodeId(u32);
entity_impl!(EnodeId);

/// One way to compute a class.
pub(super) struct Enode {
    pub node: Node<ClassId>,
    /// The caller's term for a value that is already there. `node` is then only a leaf that stands for it.
    pub free_term: Option<Id>,
    pub weight: u32,
}

/// An e-node for each class.
pub(super) type Selection = PrimaryMap<ClassId, EnodeId>;

/// What there is to choose from.
pub(super) struct Choices<'a> {
    pub classes: PrimaryMap<ClassId, Vec<EnodeId>>,
    pub enodes: PrimaryMap<EnodeId, Enode>,
    pub target: &'a Target,
    pub free: &'a IdSet,
    /// How many classes have been visited. Hill climbing stops where this reaches [`MAX_STEPS`].
    pub steps: Cell<u64>,
}

/// The term that a selection gives. The better of two compares as less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Extracted {
    pub cost: Cost,
    weight: u32,
    pub term: Id,
}

impl Extracted {
    /// Unlike `<`, this does not break a tie by the terms' ids.
    fn is_better_than(&self, other: &Extracted) -> bool {
        (self.cost, self.weight) < (other.cost, other.weight)
    }
}

/// The classes that the root needs under a selection.
struct Cone {
    /// Operands first.
    classes: Vec<ClassId>,
    weight: u32,
}

/// A class that some e-node needs, and the weight of the e-node that was chosen for it at the time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Need {
    class: ClassId,
    weight: u32,
}

/// The lightest way to compute a class that the bottom-up passes have found.
struct Lightest {
    /// In order, and with the class itself.
    needs: Vec<Need>,
    weight: u32,
    found_in_pass: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    New,
    OnPath,
    Done,
}

impl Choices<'_> {
    fn for_each_class<T>(&self, value: impl Fn(ClassId) -> T) -> PrimaryMap<ClassId, T> {
        self.classes.keys().map(value).collect()
    }

    fn count_steps(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
    }

    /// The first step: passes over the classes until none finds a lighter set of needs.
    pub fn bottom_up(&self) -> Selection {
        let mut selection = self.for_each_class(|class| self.classes[class][0]);
        let mut lightest = self.for_each_class(|_| Lightest { needs: Vec::new(), weight: u32::MAX, found_in_pass: 0 });
        let mut needs = Vec::new();
        for pass in 1.. {
            let mut changed = false;
            for (class, enodes) in self.classes.iter().rev() {
                for &id in enodes {
                    let enode = &self.enodes[id];
                    if !may_be_lighter(enode, class, &lightest, pass) {
                        continue;
                    }
                    let Some(weight) = gather_needs(enode, class, &lightest, &mut needs) else { continue };
                    self.count_steps(1 + needs.len() / 4);
                    let best = &mut lightest[class];
                    if weight < best.weight {
                        selection[class] = id;
                        best.needs.clone_from(&needs);
                        best.weight = weight;
                        best.found_in_pass = pass;
                        changed = true;
                    }
                }
            }
            if !changed {
                break;
            }
        }
        selection
    }

    /// `None` if the selection has a cycle.
    fn cone(&self, selection: &Selection) -> Option<Cone> {
        let mut visits = self.for_each_class(|_| Visit::New);
        let mut cone = Cone { classes: Vec::new(), weight: 0 };
        let mut path = vec![ROOT];
        while let Some(&class) = path.last() {
            visits[class] = Visit::OnPath;
            let enode = &self.enodes[selection[class]];
            match enode.node.args().iter().find(|&&arg| visits[arg] != Visit::Done) {
                Some(&arg) if visits[arg] == Visit::OnPath => return None,
                Some(&arg) => path.push(arg),
                None => {
                    visits[class] = Visit::Done;
                    cone.weight += enode.weight;
                    cone.classes.push(class);
                    path.pop();
                }
            }
        }
        self.count_steps(1 + cone.classes.len() / 2);
        Some(cone)
    }

    fn build(&self, dag: &mut Dag, selection: &Selection, cone: &Cone) -> Extracted {
        let mut terms = self.for_each_class(|_| Id::default());
        for &class in &cone.classes {
            let enode = &self.enodes[selection[class]];
            terms[class] = enode.free_term.unwrap_or_else(|| dag.fold(enode.node.map(|arg| terms[arg])));
        }
        let steps_per_price = if self.target.is_machine() { STEPS_PER_MACHINE_PRICE } else { STEPS_PER_PRICE };
        self.count_steps(steps_per_price * cone.classes.len());
        let term = terms[ROOT];
        Extracted { cost: self.target.price(dag, term, self.free), weight: cone.weight, term }
    }

    /// How much heavier than the best a selection may be and still be worth pricing. Weights know nothing of folds, nor
    /// that one instruction gives both a sum and its overflow bit.
    fn slack(&self) -> u32 {
        if !self.target.is_additive() {
            return FOLD_SLACK * COST_WEIGHT;
        }
        let has_overflow_bit = self.enodes.values().any(|enode| enode.node.op.overflow_base().is_some());
        if has_overflow_bit { COST_WEIGHT } else { 0 }
    }

    /// The second step: hill climbing from `selection`. `None` if that has a cycle.
    pub fn improve(&self, dag: &mut Dag, mut selection: Selection) -> Option<Extracted> {
        let slack = self.slack();
        let mut cone = self.cone(&selection)?;
        let mut best = self.build(dag, &selection, &cone);
        loop {
            let mut improved = false;
            for class in cone.classes.clone() {
                if self.steps.get() >= MAX_STEPS {
                    return Some(best);
                }
                for &enode in &self.classes[class] {
                    let previous = selection[class];
                    if enode == previous {
                        continue;
                    }
                    selection[class] = enode;
                    if let Some(new_cone) = self.cone(&selection)
                        && new_cone.weight < best.weight + slack
                        && let new = self.build(dag, &selection, &new_cone)
                        && new.is_better_than(&best)
                    {
                        cone = new_cone;
                        best = new;
                        improved = true;
                    } else {
                        selection[class] = previous;
                    }
                }
            }
            if !improved {
                return Some(best);
            }
        }
    }
}

/// A quick test that spares most e-nodes the union of their operands' needs.
fn may_be_lighter(enode: &Enode, class: ClassId, lightest: &PrimaryMap<ClassId, Lightest>, pass: u32) -> bool {
    let args = enode.node.args();
    let has_changed_operand = pass == 1 || args.iter().any(|&arg| lightest[arg].found_in_pass + 1 >= pass);
    has_changed_operand
        && args.iter().all(|&arg| lightest[arg].weight.saturating_add(enode.weight) < lightest[class].weight)
}

/// Fills `needs` with what `class` needs if it takes `enode`, and returns their weight; `None` if it would need itself.
fn gather_needs(
    enode: &Enode,
    class: ClassId,
    lightest: &PrimaryMap<ClassId, Lightest>,
    needs: &mut Vec<Need>,
) -> Option<u32> {
    needs.clear();
    for &arg in enode.node.args() {
        needs.extend_from_slice(&lightest[arg].needs);
    }
    if needs.iter().any(|need| need.class == class) {
        return None;
    }
    needs.push(Need { class, weight: enode.weight });
    // This sort is quick on runs that are in order already.
    needs.sort();
    needs.dedup_by_key(|need| need.class);
    Some(needs.iter().map(|need| need.weight).sum())
}
