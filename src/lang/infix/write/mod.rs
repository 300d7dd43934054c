//! Programs as infix text that reads back with the same value. Flags are left out, which only removes poison.
//!
//! A term that is shared or long gets a temporary. But a temporary is always evaluated, so a term that is defined only
//! behind its `?:` is written out at each use. If that grows too long, its operations are made harmless instead.

mod term;

use super::Type;
use crate::ir::{Id, IdMap, Op, Program, Width};
use crate::lang::{Names, speculate};
use term::{Text, Writer};

/// An expression longer than this gets a name, which also bounds the nesting.
const LONGEST: usize = 100;
/// The same for an expression that must stay behind its guard.
const LONGEST_GUARDED: usize = 500;

/// What may go wrong if a term is evaluated where it is not used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    None,
    /// Inside `freeze` this is harmless.
    OversizedShift,
    Trap,
}

/// `types` are those of the inputs, which the text does not declare.
pub(crate) fn write(program: &Program, types: &[Type], default: Width) -> String {
    let risks = own_risks(program);
    if let Some(text) = statements(program, types, default, risks.clone()) {
        return text;
    }
    let mut harmless = program.clone();
    let moved = harmless.dag.rebuild(&program.roots, |dag, old, mut node| match risks.get(&old) {
        Some(Risk::Trap) => dag.add_without_trap(node),
        Some(Risk::OversizedShift) => {
            node.operands[1] = dag.op_constant(Op::URem, node.operands[1], node.width.value());
            dag.add(node)
        }
        _ => dag.add(node),
    });
    harmless.roots = vec![moved[&program.root()]];
    statements(&harmless, types, default, IdMap::default()).expect("only a risk can stop the writing")
}

/// The operations that carry a risk themselves.
fn own_risks(program: &Program) -> IdMap<Risk> {
    let dag = &program.dag;
    let unguarded = speculate::unguarded(dag, &program.roots);
    let traps = speculate::guarded_traps(program, &program.roots);
    let mut risks: IdMap<Risk> = traps.into_iter().map(|id| (id, Risk::Trap)).collect();
    for id in dag.cone(&program.roots) {
        let node = &dag[id];
        if matches!(node.op, Op::Shl | Op::LShr | Op::AShr)
            && !unguarded.contains(&id)
            && !speculate::is_plainly_below(dag, node.operands[1], node.width.value())
        {
            risks.insert(id, Risk::OversizedShift);
        }
    }
    risks
}

/// `None` if a term that carries a risk would need a name.
fn statements(program: &Program, types: &[Type], default: Width, mut risks: IdMap<Risk>) -> Option<String> {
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
        let inherited = node.args().iter().chain([&id]).filter_map(|operand| risks.get(operand));
        let risk = match inherited.copied().max().unwrap_or(Risk::None) {
            // Whatever is risky in it is behind a guard that it holds itself.
            _ if unguarded.contains(&id) && node.op != Op::Freeze => Risk::None,
            Risk::OversizedShift if node.op == Op::Freeze => Risk::None,
            // A freeze that is written twice is two freezes.
            Risk::Trap if node.op == Op::Freeze => return None,
            risk => risk,
        };
        risks.insert(id, risk);
        let printed = text.printed();
        let is_inner = node.op.arity() > 0 && id != program.root();
        if risk != Risk::None && printed.len() > LONGEST_GUARDED {
            return None;
        }
        if is_inner && risk == Risk::None && (uses[&id] > 1 || printed.len() > LONGEST) {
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
