//! What the analyses say of every value, for people to read.

use super::facts::{FunctionFacts, operation};
use crate::analysis::{self, Bits, Demand, Facts};
use crate::ir::{Id, IdMap, Node, Op};
use crate::llvm::{Function, Kind, Operand};
use crate::syntax::sexp::{self, Snippet};

pub(crate) struct Row {
    pub name: String,
    /// How it is computed.
    pub term: String,
    pub facts: Facts,
    pub demanded: u128,
}

pub(crate) fn snippet(snippet: &Snippet) -> Vec<Row> {
    let Snippet { program, assumed, .. } = snippet;
    let (dag, roots) = (&program.dag, [program.root()]);
    let facts = analysis::facts(dag, &program.inputs, &roots, assumed);
    let (demands, mut names, mut rows) = (
        analysis::demands(dag, &dag.cone(&roots), &[Demand::whole(dag, roots[0])], &facts),
        IdMap::<String>::default(),
        Vec::new(),
    );
    for id in dag.cone(&roots) {
        let term =
            if dag[id].op == Op::Input { String::new() } else { sexp::operation(dag, id, |arg| names[&arg].clone()) };
        let name = match dag[id].op {
            Op::Input => program.inputs[dag[id].imm as usize].name.clone(),
            _ if id == program.root() => "result".into(),
            Op::Const | Op::Poison => {
                names.insert(id, term);
                continue;
            }
            _ => snippet
                .names
                .get(&id)
                .filter(|name| !names.values().any(|used| used == *name))
                .cloned()
                .unwrap_or(format!("%{}", rows.len())),
        };
        names.insert(id, name.clone());
        rows.push(Row { name, term, facts: facts[&id], demanded: demands[&id] });
    }
    rows
}

/// The bits of each value that any user needs. A user that is not integer logic needs them all.
fn demands(function: &Function, facts: &FunctionFacts) -> Vec<u128> {
    let mut demands = vec![0; function.instructions.len()];
    loop {
        let before = demands.clone();
        for user in function.reachable().rev() {
            let instruction = &function.instructions[user];
            let masks: Vec<u128> = match (&instruction.kind, instruction.width) {
                (Kind::Debug, _) => continue,
                (Kind::Phi(_), _) => vec![demands[user]; instruction.operands.len()],
                (&Kind::Op(op, flags), Some(width))
                    if op != Op::Freeze && !op.is_division() && instruction.strict.is_empty() =>
                {
                    let known = |(at, &operand): (usize, &Operand)| Some((Id::new(at), facts.operand(operand)?));
                    let known: Option<IdMap<Facts>> = instruction.operands.iter().enumerate().map(known).collect();
                    let node = Node::new(op, width, &[0, 1, 2].map(Id::new)).with_flags(flags);
                    let masks =
                        known.map(|known| analysis::operand_demands(&node, Bits::new(width, demands[user]), &known));
                    masks.map_or(Vec::new(), |masks| masks.map(|mask| mask.value).into())
                }
                _ => Vec::new(),
            };
            instruction.uses().filter(|_| masks.is_empty()).for_each(|used| demands[used] = u128::MAX);
            for (operand, mask) in instruction.operands.iter().zip(masks) {
                operand.value().into_iter().for_each(|used| demands[used] |= mask);
            }
        }
        if demands == before {
            return demands;
        }
    }
}

pub(crate) fn function(function: &Function) -> Vec<Row> {
    let facts = FunctionFacts::of(function);
    let demands = demands(function, &facts);
    // In straight-line code, what is assumed holds throughout.
    let whole = function.whole().ok().filter(|_| function.blocks.len() == 1).map(|whole| {
        let (program, terms): (_, Vec<Id>) = (&whole.program, whole.terms.values().copied().collect());
        (analysis::facts(&program.dag, &program.inputs, &terms, &program.requires), whole.terms)
    });
    let row = |value: usize| {
        let instruction = &function.instructions[value];
        let width = instruction.width.filter(|_| !matches!(instruction.kind, Kind::Pair(_)))?;
        let assumed = whole.as_ref().and_then(|(facts, terms)| facts.get(terms.get(&value)?));
        let own = facts.get(value, width);
        let facts = assumed.map(|assumed| own.meet(assumed)).filter(|both| !both.conflict()).unwrap_or(own);
        let term =
            operation(function, instruction).map_or(if instruction.leads { "phi" } else { "" }, |(op, _)| op.name());
        Some(Row {
            name: instruction.name.clone()?,
            term: term.to_owned(),
            facts,
            demanded: demands[value] & width.mask(),
        })
    };
    function.parameters().map(|(value, _)| value).chain(function.reachable()).filter_map(row).collect()
}
