//! Programs as C and Rust functions, one operation to a line.
//!
//! The functions are defined on every input: where a program is poison or undefined they return some value. A value
//! lives, zero-extended, in the narrowest native unsigned type that holds it.

mod c;
mod c_names;
mod helpers;
mod operation;
mod rust;

use super::Names;
use crate::engine::analysis::{self, Facts};
use crate::ir::{Dag, Flags, Id, IdMap, IdSet, Input, Llvm, Node, Op, Program, Table, Width};
use operation::{Operation, is_table_name, native_bits, table_name};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Rust,
}

/// A function's name, and its program or the reason that it has none.
pub(crate) type Definition<'a> = (&'a str, Result<&'a Program, &'a str>);

struct Parameter {
    name: String,
    width: Width,
}

/// How one language writes things.
trait Syntax {
    /// What every file starts with.
    const PRELUDE: Option<&str>;
    fn is_reserved(name: &str) -> bool;
    /// Whether a name that a variable may have is still not free for a function.
    fn is_reserved_for_functions(name: &str) -> bool;
    fn constant(width: Width, value: u128) -> String;
    fn header(name: &str, parameters: &[Parameter], result: Width) -> String;
    /// Clears the bits of a parameter above its width.
    fn narrow(parameter: &Parameter) -> String;
    fn table(name: &str, table: &Table) -> String;
    fn operation(operation: &Operation) -> String;
    /// A definition that the text of an operator needs.
    fn helper(op: Op) -> Option<&'static str>;
    fn bind(name: &str, width: Width, value: &str) -> String;
    fn finish(value: &str) -> String;
}

/// Whether a program of one bit is proved to be false on every input.
pub(crate) type NeverTrue<'a> = &'a dyn Fn(&Program) -> bool;

/// A shift's mask or a division's guard is left out only where it is proved never to matter.
pub(crate) fn write(language: Language, definitions: &[Definition], never_true: NeverTrue) -> String {
    match language {
        Language::C => file::<c::C>(definitions, never_true),
        Language::Rust => file::<rust::Rust>(definitions, never_true),
    }
}

fn file<S: Syntax>(definitions: &[Definition], never_true: NeverTrue) -> String {
    let mut names =
        Names::new(|name| is_table_name(name) || S::is_reserved(name) || S::is_reserved_for_functions(name));
    let mut helpers = BTreeSet::new();
    let mut functions = Vec::new();
    for &(name, program) in definitions {
        let name = names.fresh(name);
        match program {
            Ok(program) => {
                let cone = program.dag.cone(&program.roots);
                helpers.extend(cone.into_iter().filter_map(|id| S::helper(program.dag[id].op)));
                let (text, bounds) = function::<S>(&name, program, &facts_of_written_code(program));
                let is_sound = bounds.is_empty() || never_true(&breaks_bounds(program, &bounds));
                functions.push(if is_sound { text } else { function::<S>(&name, program, &IdMap::default()).0 });
            }
            Err(reason) => functions.push(format!("// {name} is left out: {reason}.\n")),
        }
    }
    let mut parts: Vec<&str> = S::PRELUDE.into_iter().chain(helpers).collect();
    parts.extend(functions.iter().map(String::as_str));
    parts.join("\n")
}

type Bounds = Vec<(Id, RangeInclusive<u128>)>;

/// The text, and those of the `facts` that it relies on.
fn function<S: Syntax>(name: &str, program: &Program, facts: &IdMap<Facts>) -> (String, Bounds) {
    let dag = &program.dag;
    let relied_on = RefCell::default();
    let mut names = Names::new(|name| is_table_name(name) || S::is_reserved(name));
    let parameter = |input: &Input| Parameter { name: names.fresh(&input.name), width: input.width };
    let parameters: Vec<Parameter> = program.inputs.iter().map(parameter).collect();
    let mut texts = IdMap::default();
    let mut declared_tables = BTreeSet::new();
    let mut lines = Vec::new();
    for id in dag.cone(&program.roots) {
        let node = &dag[id];
        if node.op == Op::Load && declared_tables.insert(node.imm) {
            lines.push(S::table(&table_name(node), dag.table(node)));
        }
        let mut text = match node.op {
            Op::Const | Op::Poison => S::constant(node.width, node.imm),
            Op::Input => {
                let parameter = &parameters[node.imm as usize];
                if node.width != Width::BOOL && node.width.bits() != native_bits(node.width) {
                    lines.push(S::narrow(parameter));
                }
                parameter.name.clone()
            }
            _ => S::operation(&Operation { dag, node, texts: &texts, facts, relied_on: &relied_on }),
        };
        if node.op.arity() > 0 && id != program.root() {
            let temporary = names.temporary();
            lines.push(S::bind(&temporary, node.width, &text));
            text = temporary;
        }
        texts.insert(id, text);
    }
    lines.push(S::finish(&texts[&program.root()]));
    let text = format!("{} {{\n    {}\n}}\n", S::header(name, &parameters, program.width()), lines.join("\n    "));
    (text, relied_on.into_inner())
}

/// Whether some value of the written code is outside its bounds, whatever it gives where the program has no value.
fn breaks_bounds(program: &Program, bounds: &Bounds) -> Program {
    let mut inputs: Vec<Input> = program.inputs.iter().map(|input| Input::plain("", input.width)).collect();
    let mut dag: Dag<Llvm> = program.dag.sibling();
    let values: Vec<Id> = bounds.iter().map(|&(id, _)| id).collect();
    let copies = program.dag.copy(&values, &mut dag, |dag, id, node| {
        if is_partial(&program.dag, &program.dag[id]) {
            inputs.push(Input::plain("", node.width));
            return dag.input(node.width, inputs.len() - 1);
        }
        if node.op == Op::Freeze { node.operands[0] } else { dag.add(Node { flags: Flags::NONE, ..node }) }
    });
    let mut all = dag.truth(true);
    for (id, range) in bounds {
        let above_least = dag.op_constant(Op::Sub, copies[id], *range.start());
        let holds = dag.op_constant(Op::Ule, above_least, range.end() - range.start());
        all = dag.op(Op::And, &[all, holds]);
    }
    let breaks = dag.op_constant(Op::Xor, all, 1);
    // Nothing is assumed: the written code runs on every input.
    Program { requires: Vec::new(), ..Program::straight(dag, inputs, breaks) }
}

/// Whether the written code may give a node some arbitrary value, where the program has none.
fn is_partial(dag: &Dag<Llvm>, node: &Node) -> bool {
    if node.op.is_shift() {
        return dag[node.operands[1]].constant().is_none_or(|amount| amount >= node.width.value());
    }
    node.op.is_division() || node.op == Op::Poison
}

/// What holds of each value on every input. What is stated of an input is not relied on, and neither is a value that
/// is only right where it is not poison.
fn facts_of_written_code(program: &Program) -> IdMap<Facts> {
    let dag = &program.dag;
    let inputs: Vec<Input> = program.inputs.iter().map(|input| Input::plain("", input.width)).collect();
    let mut facts = analysis::facts(dag, &inputs, &program.roots, &[]);
    let mut weakened = IdSet::default();
    for id in dag.cone(&program.roots) {
        let node = &dag[id];
        if is_partial(dag, node) {
            facts.insert(id, Facts::nothing(node.width));
            weakened.insert(id);
        } else if node.args().iter().any(|operand| weakened.contains(operand)) {
            facts.insert(id, Facts::of(node, dag, |operand| facts[&operand]));
            weakened.insert(id);
        }
    }
    facts
}
