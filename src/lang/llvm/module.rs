//! Programs as a module of their own.

use super::{Writer, constant, identifier};
use crate::ir::{Dag, Id, IdMap, Input, Llvm, Op, Program, Table};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Names that are all different.
#[derive(Default)]
struct Names(FxHashSet<String>);

impl Names {
    /// `wanted`, with as many underscores after it as make it new.
    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while name.is_empty() || !self.0.insert(name.clone()) {
            name.push('_');
        }
        identifier(&name)
    }
}

/// A parameter's type and attributes, and the conditions that no attribute can state.
fn parameter(dag: &mut Dag<Llvm>, id: Id, input: &Input) -> (String, Vec<Id>) {
    let width = input.width;
    let mut text = format!("{width}{}", if input.noundef { " noundef" } else { "" });
    let mut constraints = input.constraints.clone();
    if let Some(range) = constraints.ranges.pop().filter(|range| range.span(width) != width.mask()) {
        text += &format!(" range({width} {}, {})", width.signed(range.low), width.signed(range.high.wrapping_add(1)));
    }
    (text, constraints.conditions(dag, id))
}

/// Collects functions, and the tables and declarations that they need, into a module.
#[derive(Default)]
pub(crate) struct ModuleWriter {
    functions: Vec<String>,
    declarations: BTreeMap<String, String>,
    /// Functions and tables share one set of names.
    globals: Names,
    tables: Vec<(Arc<Table>, String)>,
}

impl ModuleWriter {
    /// The name of a table, which is defined the first time that it is asked for.
    fn table(&mut self, table: &Arc<Table>) -> String {
        if let Some((_, name)) = self.tables.iter().find(|(known, _)| known == table) {
            return name.clone();
        }
        let name = format!("@{}", self.globals.unique(table.name.trim_start_matches('@').trim_matches('"')));
        let width = table.width;
        let values: Vec<String> =
            table.values.iter().map(|&value| format!("{width} {}", constant(width, value))).collect();
        let definition = format!("{name} = private constant [{} x {width}] [{}]", values.len(), values.join(", "));
        self.declarations.insert(name.clone(), definition);
        self.tables.push((table.clone(), name.clone()));
        name
    }

    /// Adds a program's root as a function that assumes `assumed`.
    pub fn function(&mut self, name: &str, program: &Program, assumed: &[Id]) {
        let name = self.globals.unique(name);
        let (mut dag, mut assumed) = (program.dag.clone(), assumed.to_vec());
        let mut locals = Names::default();
        let mut names = IdMap::default();
        let mut parameters = Vec::new();
        for (at, input) in program.inputs.iter().enumerate() {
            let id = dag.input(input.width, at);
            let (text, conditions) = parameter(&mut dag, id, input);
            let name = format!("%{}", locals.unique(&input.name));
            parameters.push(format!("{text} {name}"));
            assumed.extend(conditions);
            names.insert(id, name);
        }

        let mut writer = Writer::new(&dag, names);
        for id in dag.cone(&[&assumed[..], &program.roots].concat()) {
            if dag[id].op == Op::Load {
                writer.tables[dag[id].imm as usize] = self.table(dag.table(&dag[id]));
            }
        }
        let mut count = 0;
        let mut fresh = |id: Option<Id>| {
            count += 1;
            format!("%{}", locals.unique(&if id == Some(program.root()) { "r".into() } else { format!("t{count}") }))
        };
        let mut body = String::new();
        let mut write = |value: Id| {
            writer.write(value, &mut fresh);
            let lines: String = writer.lines.drain(..).map(|line| format!("  {}\n", line.text)).collect();
            (lines, writer.typed(value))
        };
        for &condition in &assumed {
            let (lines, operand) = write(condition);
            body += &format!("{lines}  call void @llvm.assume({operand})\n");
            self.declarations.insert("llvm.assume".into(), "declare void @llvm.assume(i1)".into());
        }
        let (lines, operand) = write(program.root());
        body += &format!("{lines}  ret {operand}\n");
        self.functions.push(format!("define {} @{name}({}) {{\n{body}}}\n", program.width(), parameters.join(", ")));
        self.declarations.append(&mut writer.declarations);
    }

    /// Adds a line of comment. Line breaks in it become spaces.
    pub fn comment(&mut self, text: &str) {
        self.functions.push(format!("; {}", text.replace(['\n', '\r'], " ")));
    }

    pub fn finish(mut self) -> String {
        if !self.declarations.is_empty() {
            self.functions.push(self.declarations.values().map(|line| format!("{line}\n")).collect());
        }
        self.functions.join("\n")
    }
}
