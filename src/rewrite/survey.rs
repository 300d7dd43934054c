//! What the analyses say of every value, for people to read.

use super::facts::{FunctionFacts, operation};
use crate::engine::analysis::{self, Demand, Facts, KnownBits, Uses};
use crate::ir::{Id, IdMap, Node, Op};
use crate::lang::sexp::{self, Snippet};
use crate::llvm::{Function, Kind, Module, Value};
use crate::lower;
use cranelift_entity::EntityRef;

/// What the analyses say of one value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValueFacts {
    /// Which node of a term it is. A value of an LLVM function has only its name.
    pub id: Option<Id>,
    /// As the input has it, or else made up.
    pub name: String,
    /// How it is computed.
    pub operation: String,
    /// Its known bits and ranges.
    pub known: KnownBits,
    /// The bits of it that anything depends on.
    pub demanded: u128,
}

pub(crate) fn snippet(snippet: &Snippet) -> Vec<ValueFacts> {
    let Snippet { program, assumed, .. } = snippet;
    let (dag, root) = (&program.dag, program.root());
    let cone = dag.cone(&[root]);
    let facts = analysis::facts(dag, &program.inputs, &[root], assumed);
    let demands = analysis::demands(dag, &cone, &[Demand::whole(dag, root)], &facts);
    let mut names: IdMap<String> = IdMap::default();
    let mut rows = Vec::new();
    for id in cone {
        let node = &dag[id];
        let term =
            if node.op == Op::Input { String::new() } else { sexp::operation(dag, id, |arg| names[&arg].clone()) };
        let name = match (node.op, snippet.names.get(&id)) {
            (Op::Input, _) => program.inputs[node.imm as usize].name.clone(),
            _ if id == root => "result".into(),
            (Op::Const | Op::Poison, _) => {
                names.insert(id, term);
                continue;
            }
            (_, Some(given)) if !names.values().any(|used| used == given) => given.clone(),
            _ => format!("%{}", rows.len()),
        };
        names.insert(id, name.clone());
        rows.push(ValueFacts { id: Some(id), name, operation: term, known: facts[&id].into(), demanded: demands[&id] });
    }
    rows
}

/// The analysis knows values by ids.
fn id_of(value: Value) -> Id {
    Id::new(value.index())
}

/// What one instruction demands of its operands. `None` if it needs all of their bits, whatever is demanded of it.
fn uses(function: &Function, facts: &FunctionFacts, user: Value, demanded: u128) -> Option<Uses> {
    let instruction = &function[user];
    let width = instruction.width().filter(|_| instruction.is_logic && instruction.noundef_operands.is_empty())?;
    if instruction.is_phi() {
        return Some(instruction.uses().map(|used| Demand { value: id_of(used), bits: demanded }).collect());
    }
    let Kind::Op(op, flags) = instruction.kind else { return None };
    if op == Op::Freeze || op.is_division() {
        return None;
    }
    let mut known = IdMap::default();
    for (at, operand) in instruction.operands.iter().enumerate() {
        known.insert(Id::new(at), facts.operand(operand)?);
    }
    let node = Node::new(op, width, &[0, 1, 2].map(Id::new)).with_flags(flags);
    let by_position = analysis::operand_uses(&node, demanded, &known).into_iter();
    let of_value =
        |used: Demand| Some(Demand { value: id_of(instruction.operands[used.value.index()].value()?), ..used });
    Some(by_position.filter_map(of_value).collect())
}

/// The bits of each value that any user needs.
fn demands(function: &Function, facts: &FunctionFacts) -> IdMap<u128> {
    let users: Vec<Id> = function.reachable().filter(|&user| !function[user].is_debug()).map(id_of).collect();
    let mut demands: IdMap<u128> = users.iter().map(|&user| (user, 0)).collect();
    // A loop's phi demands bits of a later value, so a pass may raise what the next one starts from.
    loop {
        let roots: Vec<Demand> = demands.iter().map(|(&value, &bits)| Demand { value, bits }).collect();
        let raised = analysis::propagate_demands(&users, &roots, |user, demanded| {
            let user = Value::new(user.index());
            let all_bits =
                || function[user].uses().map(|used| Demand { value: id_of(used), bits: u128::MAX }).collect();
            uses(function, facts, user, demanded).unwrap_or_else(all_bits)
        });
        if raised == demands {
            return demands;
        }
        demands = raised;
    }
}

/// In straight-line code, what is assumed holds throughout, and so says more of each value.
fn facts_under_assumptions(module: &Module, function: &Function) -> Vec<(Value, Facts)> {
    let Some(whole) = lower::whole(module, function).ok().filter(|_| function.blocks.len() == 1) else {
        return Vec::new();
    };
    let program = &whole.program;
    let terms: Vec<Id> = whole.terms.values().copied().collect();
    let facts = analysis::facts(&program.dag, &program.inputs, &terms, &program.requires);
    whole.terms.iter().map(|(&value, term)| (value, facts[term])).collect()
}

pub(crate) fn function(module: &Module, function: &Function) -> Vec<ValueFacts> {
    let facts = FunctionFacts::of(function);
    let demands = demands(function, &facts);
    let assumed: rustc_hash::FxHashMap<Value, Facts> = facts_under_assumptions(module, function).into_iter().collect();
    let mut rows = Vec::new();
    for value in function.parameters().chain(function.reachable()) {
        let instruction = &function[value];
        let (Some(width), Some(name)) = (instruction.width(), instruction.name.clone()) else { continue };
        let own = facts.get(value, width);
        let both = assumed.get(&value).map_or(own, |assumed| own.meet(assumed));
        let term = match operation(function, instruction) {
            Some(operation) => operation.op.name(),
            None if instruction.is_phi() => "phi",
            None => "",
        };
        let demanded = demands.get(&id_of(value)).map_or(0, |bits| bits & width.mask());
        let known = if both.conflict() { own } else { both }.into();
        rows.push(ValueFacts { id: None, name, operation: term.to_owned(), known, demanded });
    }
    rows
}
