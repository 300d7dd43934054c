//! Writing results and pairs, in the instructions that Souper has.

use super::{Replacement, overflow_name, suffixes};
use crate::ir::{Dag, Flags, Id, IdMap, Llvm, Node, Op, Program};
use rustc_hash::FxHashSet;

/// Adds a node as instructions that Souper has. A flag that it lacks is dropped.
fn add_expressible(dag: &mut Dag<Llvm>, node: Node) -> Id {
    let [a, b, _] = node.operands;
    let less = if matches!(node.op, Op::SMin | Op::SMax | Op::SCmp) { Op::Slt } else { Op::Ult };
    match node.op {
        Op::UMin | Op::SMin => {
            let is_less = dag.op(less, &[a, b]);
            dag.op(Op::Select, &[is_less, a, b])
        }
        Op::UMax | Op::SMax => {
            let is_less = dag.op(less, &[a, b]);
            dag.op(Op::Select, &[is_less, b, a])
        }
        Op::Abs => {
            let is_negative = dag.op_constant(Op::Slt, a, 0);
            let negation = dag.negate(a);
            dag.op(Op::Select, &[is_negative, negation, a])
        }
        Op::UCmp | Op::SCmp => {
            let differs = dag.op(Op::Ne, &[a, b]);
            let one_or_zero = dag.resize(differs, node.width, Op::ZExt);
            let is_less = dag.op(less, &[a, b]);
            let minus_one = dag.constant(node.width, u128::MAX);
            dag.op(Op::Select, &[is_less, minus_one, one_or_zero])
        }
        Op::UShlSat | Op::SShlSat => {
            let is_signed = node.op == Op::SShlSat;
            let shifted = dag.op(Op::Shl, &[a, b]);
            let back = dag.op(if is_signed { Op::AShr } else { Op::LShr }, &[shifted, b]);
            let fits = dag.op(Op::Eq, &[back, a]);
            let limit = if is_signed {
                let sign = dag.op_constant(Op::AShr, a, node.width.value() - 1);
                dag.op_constant(Op::Xor, sign, node.width.sign_bit() - 1)
            } else {
                dag.constant(node.width, u128::MAX)
            };
            dag.op(Op::Select, &[fits, shifted, limit])
        }
        // Any value will do for poison.
        Op::Poison => dag.constant(node.width, 0),
        // Its only suffix is the empty one.
        _ if suffixes(node.op).len() == 1 => dag.add(node.with_flags(Flags::NONE)),
        _ => dag.add(node),
    }
}

/// A program that refines this one and has only instructions that Souper has, unless it reads a table or uses
/// an instruction of one machine.
pub(crate) fn expressible(program: &Program) -> Option<Program> {
    let mut dag = program.dag.clone();
    let has_no_counterpart = |op: Op| op == Op::Load || op.is_mul24() || op.is_bit_instruction();
    if program.cone().iter().any(|&id| has_no_counterpart(dag[id].op)) {
        return None;
    }
    let new = dag.rebuild(&program.roots, |dag, _, node| add_expressible(dag, node));
    Some(Program::straight(dag, program.inputs.clone(), new[&program.root()]))
}

#[derive(Default)]
struct Writer {
    dag: Dag<Llvm>,
    names: IdMap<String>,
    taken_names: FxHashSet<String>,
    lines: Vec<String>,
}

impl Writer {
    /// Writes a definition under the least number that is free, and returns that name.
    fn define(&mut self, bits: u32, instruction: &str) -> String {
        let mut numbers = (0..).map(|number| format!("%{number}"));
        let name = numbers.find(|name| self.taken_names.insert(name.clone())).expect("numbers do not run out");
        self.lines.push(format!("{name}:i{bits} = {instruction}"));
        name
    }

    fn operand(&self, id: Id) -> String {
        let node = &self.dag[id];
        match node.constant() {
            Some(value) => format!("{value}:{}", node.width),
            None => self.names[&id].clone(),
        }
    }

    fn instruction(&mut self, node: Node) -> String {
        let operands: Vec<String> = node.args().iter().map(|&operand| self.operand(operand)).collect();
        let operands = operands.join(", ");
        if node.op == Op::Input {
            return "var".into();
        }
        if node.op.overflow_base().is_some() {
            let bits = self.dag.operand_width(&node).bits() + 1;
            let pair = self.define(bits, &format!("{} {operands}", overflow_name(node.op)));
            return format!("extractvalue {pair}, 1:i32");
        }
        let suffix = suffixes(node.op).into_iter().find(|&(_, flags)| node.flags.has(flags));
        format!("{}{} {operands}", node.op.name(), suffix.map_or("", |(suffix, _)| suffix))
    }

    /// Defines what `root` needs and has no name yet, and returns `root` as an operand.
    fn value(&mut self, root: Id) -> String {
        for id in self.dag.cone_until(&[root], |id| self.names.contains_key(&id)) {
            if self.dag[id].op != Op::Const && !self.names.contains_key(&id) {
                let instruction = self.instruction(self.dag[id]);
                let name = self.define(self.dag[id].width.bits(), &instruction);
                self.names.insert(id, name);
            }
        }
        self.operand(root)
    }

    fn statement(&mut self, keyword: &str, root: Id, ending: &str) {
        let value = self.value(root);
        self.lines.push(format!("{keyword} {value}{ending}"));
    }
}

/// The lines that answer a replacement's `infer`. `result` is [`expressible`], and its DAG extends the source's.
pub(crate) fn write_result(replacement: &Replacement, result: &Program) -> Vec<String> {
    let mut writer = Writer {
        dag: result.dag.clone(),
        names: replacement.names.clone(),
        taken_names: replacement.taken_names.clone(),
        lines: Vec::new(),
    };
    writer.statement("result", result.root(), "");
    writer.lines
}

/// A whole replacement, of flagless terms that share a DAG and read no table.
pub(crate) fn write_pair(dag: &Dag<Llvm>, assumed: &[Id], source: Id, target: Id) -> String {
    let mut dag = dag.clone();
    let new = dag.rebuild(&[assumed, &[source, target]].concat(), |dag, _, node| add_expressible(dag, node));
    let mut writer = Writer { dag, ..Writer::default() };
    for id in writer.dag.cone(&[new[&source]]) {
        if writer.dag[id].op == Op::Input {
            writer.value(id);
        }
    }
    for condition in assumed {
        writer.statement("pc", new[condition], " 1:i1");
    }
    writer.statement("infer", new[&source], "");
    writer.statement("result", new[&target], "");
    writer.lines.join("\n") + "\n"
}
