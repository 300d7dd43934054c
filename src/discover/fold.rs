//! A rule as an LLVM fold: a source with flags and assumptions for the guard, and a target that refines it.
//!
//! A rule is an equality of total terms. As a fold it must also hold when its variables are poison or undef, and must
//! not make poison or a trap of its own. Where the right side as it stands fails that, it is *repaired*: variables are
//! frozen, and shifts and divisions are given their total values.

use super::examples;
use super::samples::Samples;
use crate::engine::rules::{Instance, Rule};
use crate::engine::tactics::quick_prover;
use crate::ir::{Dag, Flags, Id, IdMap, Input, Llvm, Node, Op, Program, Width};
use crate::lang::llvm::ModuleWriter;
use crate::lang::souper;
use crate::prove::{Budget, Fault, Verdict};

/// The widths at which a rule is shown with its constants as arguments, the best first. A checker is quick at these.
const GENERAL_WIDTHS: [u32; 4] = [8, 16, 32, 64];
/// And with numbers for them.
const EXAMPLE_WIDTHS: [u32; 6] = [32, 64, 16, 8, 128, 1];

#[derive(Clone, Copy, PartialEq)]
enum Repair {
    /// Of an input.
    Freeze(Id),
    /// Of a shift or a division.
    MakeTotal(Id),
}

#[derive(Clone)]
pub(super) struct Fold {
    pub source: Program,
    pub target: Program,
    /// What the source assumes. The target need not.
    pub assumed: Vec<Id>,
    /// Each repair of the target, in words.
    pub repairs: Vec<String>,
    /// What the right side gets wrong without them, if that is known.
    pub fault: Option<Fault>,
}

/// An instance of a rule, with only the inputs that a fold has.
struct Terms {
    dag: Dag,
    inputs: Vec<Input>,
    lhs: Id,
    rhs: Id,
    /// The guard's conjuncts.
    conditions: Vec<Id>,
}

/// A way to say a guard in the source.
#[derive(Default, PartialEq)]
struct Guard {
    flags: IdMap<Flags>,
    assumed: Vec<Id>,
}

/// What a flag says of an operation; with no flag, what the operation needs anyway.
struct Promise {
    operation: Id,
    flag: Flags,
    condition: Id,
}

impl Terms {
    /// Without `constants`, the rule's constants are arguments that are never poison or undef.
    fn new(rule: &Rule, instance: &Instance, constants: Option<&[u128]>) -> Terms {
        let mut dag = Dag::default();
        let mut inputs = Vec::new();
        let mut variable = |dag: &mut Dag, number: usize, width: Width| {
            let is_constant = rule.is_constant(number);
            if is_constant && let Some(values) = constants {
                return dag.constant(width, values[number]);
            }
            let plain = Input::plain(&rule.template.variables[number].name[1..], width);
            inputs.push(Input { noundef: is_constant, may_be_undef: !is_constant, ..plain });
            dag.input(width, inputs.len() - 1)
        };
        let new = instance.dag.copy(&instance.roots(), &mut dag, |dag, _, node| match node.op {
            Op::Input => variable(dag, node.imm as usize, node.width),
            _ if node.args().iter().all(|&arg| dag[arg].op == Op::Const) => dag.fold(node),
            // Checkers do not know one target's intrinsics.
            _ if node.op.is_mul24() || node.op.is_bit_instruction() => crate::engine::tactics::expand(dag, node),
            _ => dag.add(node),
        });
        let conditions = match instance.guard {
            Some(guard) => dag.conjuncts(new[&guard], true),
            None => Vec::new(),
        };
        Terms { dag, inputs, lhs: new[&instance.lhs], rhs: new[&instance.rhs], conditions }
    }

    fn guard_by_assumptions(&self) -> Guard {
        Guard { flags: IdMap::default(), assumed: self.conditions.clone() }
    }

    /// The guard with no assumption for what a flag says, or what the source needs anyway. This is a guess from
    /// samples, which can make the fold narrower or fail its proof, but not wrong.
    fn guard_by_flags(&mut self) -> Guard {
        let mut guard = self.guard_by_assumptions();
        if guard.assumed.is_empty() {
            return guard;
        }
        let dag = &mut self.dag;
        let mut promises = Vec::new();
        for operation in dag.cone(&[self.lhs]) {
            for condition in dag.domain(dag[operation]) {
                promises.push(Promise { operation, flag: Flags::NONE, condition });
            }
            for flag in dag[operation].op.allowed_flags().each() {
                promises.push(Promise { operation, flag, condition: dag.keeps(operation, flag) });
            }
        }
        let widths: Vec<Width> = self.inputs.iter().map(|input| input.width).collect();
        let samples = Samples::new(dag, &widths);
        for Promise { operation, flag, condition } in promises {
            let says_it = |&assumed: &Id| {
                assumed == condition || (samples.agree(assumed, condition) && samples.varies(condition))
            };
            if let Some(at) = guard.assumed.iter().position(says_it) {
                guard.assumed.remove(at);
                let flags = guard.flags.entry(operation).or_default();
                *flags = *flags | flag;
            }
        }
        guard
    }

    fn source(&self, guard: &Guard) -> Program {
        let mut dag = self.dag.clone().read_as_llvm();
        let flags = |id: Id| guard.flags.get(&id).copied().unwrap_or_default();
        let root = dag.rebuild(&[self.lhs], |dag, id, node| dag.add(node.with_flags(flags(id))))[&self.lhs];
        let mut source = Program::straight(dag, self.inputs.clone(), root);
        source.requires.extend(&guard.assumed);
        source
    }

    fn target(&self, repairs: &[Repair]) -> Program {
        let mut dag = self.dag.clone().read_as_llvm();
        let new = dag.rebuild(&[self.rhs], |dag, id, node| {
            if repairs.contains(&Repair::Freeze(id)) {
                dag.freeze(id)
            } else if repairs.contains(&Repair::MakeTotal(id)) {
                add_total(dag, node)
            } else {
                dag.add(node)
            }
        });
        Program::straight(dag, self.inputs.clone(), new[&self.rhs])
    }

    /// Every repair that could matter, the dearest first.
    fn all_repairs(&self) -> Vec<Repair> {
        let mut repairs = Vec::new();
        for id in self.dag.cone(&[self.rhs]).into_iter().rev() {
            let node = &self.dag[id];
            let is_in_range = self.dag[node.operands[1]].constant().is_some_and(|by| by < node.width.value());
            if node.op.is_division() || (node.op.is_shift() && !is_in_range) {
                repairs.insert(0, Repair::MakeTotal(id));
            } else if node.op == Op::Input && self.inputs[node.imm as usize].may_be_undef {
                repairs.push(Repair::Freeze(id));
            }
        }
        repairs
    }

    fn describe(&self, repair: Repair) -> String {
        match repair {
            Repair::Freeze(input) => format!("freeze ?{}", self.inputs[self.dag[input].imm as usize].name),
            Repair::MakeTotal(id) if self.dag[id].op.is_shift() => {
                format!("guard the `{}` against an oversized amount", self.dag[id].op.name())
            }
            Repair::MakeTotal(id) => format!("guard the `{}` against a trap", self.dag[id].op.name()),
        }
    }

    /// Repairs that are enough, and of which none can be left out. Some are needed.
    fn fewest_repairs(&self, source: &Program) -> Option<Vec<Repair>> {
        let suffice = |repairs: &[Repair]| matches!(refines(source, &self.target(repairs)), Verdict::Proved(_));
        let mut repairs = self.all_repairs();
        if !suffice(&repairs) {
            return None;
        }
        for repair in repairs.clone() {
            let fewer: Vec<Repair> = repairs.iter().copied().filter(|&other| other != repair).collect();
            if !fewer.is_empty() && suffice(&fewer) {
                repairs = fewer;
            }
        }
        Some(repairs)
    }

    fn fold_with(&self, guard: Guard) -> Option<Fold> {
        let source = self.source(&guard);
        let verdict = refines(&source, &self.target(&[]));
        let repairs = if matches!(verdict, Verdict::Proved(_)) { Vec::new() } else { self.fewest_repairs(&source)? };
        let fault = if let Verdict::Refuted(case) = verdict { Some(case.fault()) } else { None };
        let target = self.target(&repairs);
        let mut repairs: Vec<String> = repairs.into_iter().map(|repair| self.describe(repair)).collect();
        repairs.sort_unstable();
        repairs.dedup();
        Some(Fold { source, target, assumed: guard.assumed, repairs, fault })
    }

    /// A flag says less than an assumption where a select hides its poison, so both are tried.
    fn fold(&mut self) -> Option<Fold> {
        let mut guards = vec![self.guard_by_flags(), self.guard_by_assumptions()];
        guards.dedup();
        guards.into_iter().find_map(|guard| self.fold_with(guard))
    }
}

/// Adds a shift or a division that is neither poison nor a trap, whatever its operands' values.
fn add_total(dag: &mut Dag<Llvm>, node: Node) -> Id {
    if !node.op.is_shift() {
        return dag.add_without_trap(node);
    }
    let [value, amount, _] = node.operands;
    let last_bit = node.width.value() - 1;
    let fill = if node.op == Op::AShr {
        dag.simplify_constant(Op::AShr, value, last_bit)
    } else {
        dag.constant(node.width, 0)
    };
    let is_in_range = dag.simplify_constant(Op::Ule, amount, last_bit);
    let shifted = dag.add(node);
    dag.simplify_op(Op::Select, &[is_in_range, shifted, fill])
}

fn refines(source: &Program, target: &Program) -> Verdict {
    quick_prover().refines(&source.with_reads_marked(), &target.with_reads_marked(), Budget::Normal)
}

/// The instances at the `proved` widths, those in `preferred` first.
fn instances<'a>(rule: &'a Rule, proved: &[Width], preferred: &[u32]) -> impl Iterator<Item = Instance> + use<'a> {
    const NARROWER: [u32; 7] = [8, 16, 32, 64, 4, 2, 1];
    let rank = |width: &Width| preferred.iter().position(|&bits| bits == width.bits()).unwrap_or(preferred.len());
    let mut widths = proved.to_vec();
    widths.sort_by_key(|width| (rank(width), std::cmp::Reverse(*width)));
    widths.into_iter().flat_map(|width| rule.instances(width, &NARROWER.map(Width::of)))
}

impl Fold {
    pub fn write(&self, suffix: &str, module: &mut ModuleWriter) {
        module.function(&format!("src{suffix}"), &self.source, &self.assumed);
        module.function(&format!("tgt{suffix}"), &self.target, &[]);
    }

    pub fn to_module(&self) -> String {
        let mut module = ModuleWriter::default();
        self.write("", &mut module);
        module.finish()
    }

    fn is_vacuous(&self) -> bool {
        matches!(quick_prover().verify(&self.source, &self.target), Verdict::Vacuous)
    }

    /// One instance of the rule, with its constants as arguments.
    pub fn of(rule: &Rule, instance: &Instance) -> Option<Fold> {
        Terms::new(rule, instance, None).fold()
    }

    /// The rule with its constants as arguments, at a small width.
    pub fn general(rule: &Rule, proved: &[Width]) -> Option<Fold> {
        let mut folds = instances(rule, proved, &GENERAL_WIDTHS).filter_map(|instance| Fold::of(rule, &instance));
        folds.find(|fold| !fold.is_vacuous())
    }

    /// The rule with numbers for its constants, at a width that real code has.
    pub fn example(rule: &Rule, proved: &[Width]) -> Option<Fold> {
        for instance in instances(rule, proved, &EXAMPLE_WIDTHS) {
            for constants in examples::choices(rule, &instance) {
                match Terms::new(rule, &instance, Some(&constants)).fold() {
                    Some(fold) if !fold.is_vacuous() => return Some(fold),
                    _ => {}
                }
            }
        }
        None
    }
}

/// The general rule as a replacement. Souper's variables are never poison, and its path conditions take the guard whole.
pub(super) fn to_souper(rule: &Rule, proved: &[Width]) -> Option<String> {
    instances(rule, proved, &GENERAL_WIDTHS).find_map(|instance| {
        let mut terms = Terms::new(rule, &instance, None);
        for input in &mut terms.inputs {
            *input = Input::plain("", input.width);
        }
        let fold = terms.fold_with(terms.guard_by_assumptions()).filter(|fold| !fold.is_vacuous())?;
        Some(souper::write_pair(&fold.target.dag, &fold.assumed, terms.lhs, fold.target.root()))
    })
}
