//! Programs as infix text that reads back with the same value. Flags and freezes are left out, which only removes poison.
//!
//! A term that is shared or long gets a temporary. But a temporary is always evaluated, so a term that is defined only
//! behind its `?:` is written out at each use. If that grows too long, its operations are made harmless instead.

mod term;

use super::Type;
use crate::ir::{Id, IdSet, Op, Program, Width};
use crate::lang::{Names, speculate};
use term::{Text, Writer};

/// An expression longer than this gets a name, which also bounds the nesting.
const LONGEST: usize = 100;
/// The same for an expression that must stay behind its guard.
const LONGEST_GUARDED: usize = 500;

/// `types` are those of the inputs, which the text does not declare.
pub(crate) fn write(program: &Program, types: &[Type], default: Width) -> String {
    let program = &speculate::without_freezes(program);
    let mut risky = speculate::guarded_traps(program, &program.roots);
    risky.extend(speculate::guarded_shifts(program));
    let as_it_is = statements(program, types, default, risky);
    let text = as_it_is.or_else(|| statements(&speculate::harmless(program), types, default, IdSet::default()));
    text.expect("only a risk can stop the writing")
}

/// `risky` are the operations that may be undefined if they are evaluated where they are not used. `None` if a term that holds one
/// would need a name.
fn statements(program: &Program, types: &[Type], default: Width, mut risky: IdSet) -> Option<String> {
    let dag = &program.dag;
    let cone = dag.cone(&program.roots);
    let uses = dag.use_counts(&cone);
    let unguarded = speculate::unguarded(dag, &program.roots);
    let mut names = Names::new(|_| false);
    for input in &program.inputs {
        names.fresh(&input.name);
    }
    let mut writer = Writer::new(dag, default);
    let mut statements = declare_tables(program, &cone, &mut names, &mut writer);
    for id in cone {
        let node = &dag[id];
        let mut text = match node.op {
            Op::Input => Text::atom(program.inputs[node.imm as usize].name.clone(), types[node.imm as usize]),
            _ => writer.node(id),
        };
        // Whatever is risky in an unguarded term is behind a guard that the term holds itself.
        if !unguarded.contains(&id) && node.args().iter().any(|operand| risky.contains(operand)) {
            risky.insert(id);
        }
        let printed = text.printed();
        let is_inner = node.op.arity() > 0 && id != program.root();
        if risky.contains(&id) && printed.len() > LONGEST_GUARDED {
            return None;
        }
        if is_inner && !risky.contains(&id) && (uses[&id] > 1 || printed.len() > LONGEST) {
            let name = names.temporary();
            statements += &format!("{name} = {printed}; ");
            text = Text::atom(name, text.of);
        }
        writer.texts.insert(id, text);
    }
    Some(statements + &writer.texts[&program.root()].printed())
}

fn declare_tables(program: &Program, cone: &[Id], names: &mut Names, writer: &mut Writer) -> String {
    let dag = &program.dag;
    let mut declarations = String::new();
    for (number, table) in dag.tables.iter().enumerate() {
        let name = names.fresh(&format!("table{number}"));
        if cone.iter().any(|&id| dag[id].op == Op::Load && dag[id].imm == number as u128) {
            let values: Vec<String> = table.values.iter().map(u128::to_string).collect();
            declarations += &format!("{} {name}[] = {{{}}}; ", Type::unsigned(table.width), values.join(", "));
        }
        writer.table_names.push(name);
    }
    declarations
}
