//! Programs as C and Rust functions, one operation to a line.
//!
//! The functions are defined on every input: where a program is poison or undefined they return some value. A value
//! lives, zero-extended, in the narrowest native unsigned type that holds it.

mod c;
mod rust;

use super::Names;
use crate::analysis::{self, Facts};
use crate::ir::{Dag, Id, IdMap, Input, Llvm, Node, Op, Program, Table, Width};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Rust,
}

/// The bits of the native type for a width.
fn native(width: Width) -> u32 {
    width.bits().next_power_of_two().max(8)
}

fn number(value: u128) -> String {
    if value < 256 { value.to_string() } else { format!("{value:#x}") }
}

/// One node, and what its operands are called.
struct Operation<'a> {
    dag: &'a Dag<Llvm>,
    node: &'a Node,
    names: &'a IdMap<String>,
    facts: &'a IdMap<Facts>,
}

impl Operation<'_> {
    /// The width of the last operand.
    fn from(&self) -> Width {
        self.dag.operand_width(self.node)
    }

    /// The bits of the operands' native type that they do not use.
    fn spare(&self) -> u32 {
        native(self.from()) - self.from().bits()
    }

    fn id(&self, at: usize) -> Id {
        self.node.operands[at.min(self.node.op.arity() - 1)]
    }

    fn constant(&self, at: usize) -> Option<u128> {
        self.dag[self.id(at)].constant()
    }

    fn is_below(&self, at: usize, limit: u128) -> bool {
        self.facts[&self.id(at)].unsigned.max.value < limit
    }

    fn is_nonzero(&self, at: usize) -> bool {
        self.facts[&self.id(at)].unsigned.min.value > 0
    }

    /// Whether the result can have bits set above its width, if that is not a native one.
    fn overflows(&self) -> bool {
        use Op::*;
        let op = self.node.op;
        !(op.is_bitwise()
            || matches!(
                op,
                LShr | URem | ZExt | Select | Freeze | Load | UMin | UMax | SMin | SMax | Ctpop | Ctlz | Cttz
            ))
    }
}

/// How one language spells things.
trait Spelling {
    const PRELUDE: &str;
    fn is_reserved(name: &str) -> bool;
    fn constant(width: Width, value: u128) -> String;
    fn header(name: &str, parameters: &[(String, Width)], result: Width) -> String;
    /// Clears the bits of a parameter above its width.
    fn narrow(name: &str, width: Width) -> String;
    fn table(name: &str, table: &Table) -> String;
    /// `helpers` collects the definitions that the text needs.
    fn operation(operation: &Operation, helpers: &mut BTreeSet<String>) -> String;
    fn bind(name: &str, width: Width, value: &str) -> String;
    fn finish(value: &str) -> String;
}

fn function<S: Spelling>(name: &str, program: &Program, helpers: &mut BTreeSet<String>) -> String {
    let (dag, mut fresh) = (&program.dag, Names::new(S::is_reserved));
    let parameters: Vec<_> = program.inputs.iter().map(|input| (fresh.fresh(&input.name), input.width)).collect();
    // What is stated of an input is not relied on, and neither is a value that is only right where it is not poison.
    let inputs: Vec<Input> = program.inputs.iter().map(|input| Input::plain("", input.width)).collect();
    let (cone, mut facts) = (dag.cone(&[program.root()]), analysis::facts(dag, &inputs, &[program.root()], &[]));
    let is_partial = |node: &Node| {
        node.op.is_division()
            || node.op == Op::Poison
            || (node.op.is_shift() && dag[node.operands[1]].constant().is_none_or(|by| by >= node.width.value()))
    };
    let mut inexact = BTreeSet::new();
    for &id in &cone {
        if is_partial(&dag[id]) || dag[id].args().iter().any(|arg| inexact.contains(arg)) {
            let own = Facts::of(&dag[id], dag, |arg| facts[&arg]);
            facts.insert(id, if is_partial(&dag[id]) { Facts::nothing(dag[id].width) } else { own });
            inexact.insert(id);
        }
    }
    let (mut names, mut lines, mut tables) = (IdMap::default(), Vec::new(), BTreeSet::new());
    for id in cone {
        let node = &dag[id];
        let text = match node.op {
            Op::Const | Op::Poison => S::constant(node.width, node.imm),
            Op::Input => {
                let name = &parameters[node.imm as usize].0;
                let is_odd = node.width != Width::BOOL && node.width.bits() != native(node.width);
                lines.extend(is_odd.then(|| S::narrow(name, node.width)));
                name.clone()
            }
            _ => {
                if node.op == Op::Load && tables.insert(node.imm) {
                    lines.push(S::table(&format!("BITSAT_TABLE{}", node.imm), dag.table(node)));
                }
                let value = S::operation(&Operation { dag, node, names: &names, facts: &facts }, helpers);
                let name = (id != program.root()).then(|| fresh.temporary());
                lines.extend(name.as_ref().map(|name| S::bind(name, node.width, &value)));
                name.unwrap_or(value)
            }
        };
        names.insert(id, text);
    }
    lines.push(S::finish(&names[&program.root()]));
    format!("{} {{\n    {}\n}}\n", S::header(name, &parameters, program.width()), lines.join("\n    "))
}

/// A function's name, and its program or the reason that it has none.
pub(crate) type Definition<'a> = (&'a str, Result<&'a Program, &'a str>);

fn file<S: Spelling>(definitions: &[Definition]) -> String {
    let (mut names, mut helpers) = (Names::new(S::is_reserved), BTreeSet::new());
    let mut write = |&(name, program): &Definition| match (names.fresh(name), program) {
        (name, Ok(program)) => function::<S>(&name, program, &mut helpers),
        (name, Err(reason)) => format!("// {name} is left out: {reason}.\n"),
    };
    let functions: Vec<String> = definitions.iter().map(&mut write).collect();
    let prelude = (!S::PRELUDE.is_empty()).then(|| S::PRELUDE.to_owned());
    prelude.into_iter().chain(helpers).chain(functions).collect::<Vec<_>>().join("\n")
}

pub(crate) fn write(language: Language, definitions: &[Definition]) -> String {
    match language {
        Language::C => file::<c::C>(definitions),
        Language::Rust => file::<rust::Rust>(definitions),
    }
}
