//! Writing snippets.

use crate::ir::{Dag, Id, IdMap, Input, Meaning, Op, Program, Signature, Table, Width};
use crate::lang::forms::as_atom;
use crate::lang::speculate::without_guarded_traps;
use crate::lang::template::is_reserved;
use rustc_hash::FxHashSet;

/// A term longer than this gets a `let`, which also bounds the nesting.
const LONGEST_TERM: usize = 100;

/// Writes one node, over the text of its operands.
pub(crate) fn operation(dag: &Dag<impl Meaning>, id: Id, mut operand: impl FnMut(Id) -> String) -> String {
    let node = &dag[id];
    let mut operands = node.args().to_vec();
    let mut name = node.op.name();
    match node.op {
        Op::Const if node.width == Width::BOOL => return (node.imm == 1).to_string(),
        Op::Const => return node.width.show(node.imm),
        Op::Poison => return name.to_owned(),
        Op::Load => return format!("(load {} {})", as_atom(&dag.table(node).name), operand(operands[0])),
        _ => {}
    }
    let is_literal = |id: &Id| matches!(dag[*id].op, Op::Const | Op::Poison);
    if (node.op.is_comparison() || node.op.is_commutative()) && is_literal(&operands[0]) {
        operands.reverse();
        name = node.op.swapped_name();
    }
    let mut words = vec![format!("{name}{}", node.flags.to_text())];
    if matches!(node.op.signature(), Signature::Cast | Signature::Ordering) {
        words.push(node.width.to_string());
    }
    words.extend(operands.iter().map(|&id| operand(id)));

    // Literals alone would leave the width open, so the last one states it.
    let sized = if node.op == Op::Select { &operands[1..] } else { &operands[..] };
    if let Some(&last) = sized.last()
        && sized.iter().all(is_literal)
        && dag[last].width != Width::BOOL
        && let Some(word) = words.last_mut()
    {
        *word = format!("({} {word})", dag[last].width);
    }
    format!("({})", words.join(" "))
}

/// Writes a program's root and the conditions `assumed`. Without a name, a bare term if nothing needs declaring.
pub(crate) fn write(name: Option<&str>, program: &Program, assumed: &[Id], default: Width) -> String {
    let (program, assumed) = &without_guarded_traps(program, assumed);
    let mut writer = Writer::default();
    for input in &program.inputs {
        let name = writer.fresh(&input.name);
        writer.input_names.push(name);
    }
    let texts = writer.terms(program, assumed);
    let mut clauses = writer.clauses;
    clauses.extend(assumed.iter().map(|condition| format!("(assume {})", texts[condition])));

    let mut result = texts[&program.root()].clone();
    let is_literal = matches!(program.dag[program.root()].op, Op::Const | Op::Poison);
    if is_literal && program.width() != default && program.width() != Width::BOOL {
        result = format!("({} {result})", program.width());
    }
    let is_plain = |input: &Input| *input == Input::plain(&input.name, default);
    if name.is_none() && clauses.is_empty() && program.inputs.iter().all(is_plain) {
        return result;
    }

    let mut inputs = vec!["inputs".to_owned()];
    inputs.extend(program.inputs.iter().zip(&writer.input_names).map(|(input, name)| declaration(input, name)));
    let mut lines = vec![format!("snippet {}", as_atom(name.unwrap_or("result"))), format!("({})", inputs.join(" "))];
    lines.extend(clauses);
    lines.push(result);
    format!("({})", lines.join("\n  "))
}

#[derive(Default)]
struct Writer {
    taken: FxHashSet<String>,
    input_names: Vec<String>,
    /// The tables and `let`s so far.
    clauses: Vec<String>,
    lets: usize,
}

impl Writer {
    /// `wanted`, changed as little as possible to be an atom that is still free.
    fn fresh(&mut self, wanted: &str) -> String {
        let mut name = as_atom(wanted);
        while name.is_empty() || is_reserved(&name) || self.taken.contains(&name) {
            name.insert(0, 'v');
        }
        self.taken.insert(name.clone());
        name
    }

    /// The text of each node under the root and the conditions.
    fn terms(&mut self, program: &Program, assumed: &[Id]) -> IdMap<String> {
        let dag = &program.dag;
        let cone = dag.cone(&[assumed, &[program.root()]].concat());
        let uses = dag.use_counts(&cone);
        let mut texts: IdMap<String> = IdMap::default();
        for id in cone {
            let node = &dag[id];
            if node.op == Op::Load {
                self.declare_table(dag.table(node));
            }
            let mut text = match node.op {
                Op::Input => self.input_names[node.imm as usize].clone(),
                _ => operation(dag, id, |operand| texts[&operand].clone()),
            };
            let is_inner = node.op.arity() > 0 && id != program.root();
            if is_inner && (uses[&id] > 1 || text.len() > LONGEST_TERM) {
                text = self.bind(&text);
            }
            texts.insert(id, text);
        }
        texts
    }

    /// Adds a `let`, and returns its name.
    fn bind(&mut self, term: &str) -> String {
        self.lets += 1;
        let name = self.fresh(&format!("t{}", self.lets));
        self.clauses.push(format!("(let {name} {term})"));
        name
    }

    fn declare_table(&mut self, table: &Table) {
        let mut words = vec![as_atom(&table.name), table.width.to_string()];
        words.extend(table.values.iter().map(|&value| table.width.show(value)));
        let clause = format!("(table {})", words.join(" "));
        if !self.clauses.contains(&clause) {
            self.clauses.push(clause);
        }
    }
}

fn declaration(input: &Input, name: &str) -> String {
    let constraints = &input.constraints;
    let mut words = vec![name.to_owned(), input.width.to_string()];
    if !input.noundef {
        words.push("maybe-poison".to_owned());
    }
    if constraints.zeros != 0 {
        words.push(format!("(known-zero {:#x})", constraints.zeros));
    }
    if constraints.ones != 0 {
        words.push(format!("(known-one {:#x})", constraints.ones));
    }
    for range in &constraints.ranges {
        words.push(format!("(range {} {})", input.width.show(range.low), input.width.show(range.high)));
    }
    format!("({})", words.join(" "))
}
