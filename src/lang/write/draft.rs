//! A program as expressions, with a variable for each value that is used twice or is too long to write in place.

use super::terms::{Terms, Wanted, facts, is_fixed, no_facts};
use super::tree::{Expr, Kind};
use super::{IntType, Language, Style, branch_free, c, expand, phrase, print, rust};
use crate::ir::{Flags, Id, IdMap, Node, Op, Program};

/// A longer expression is split over statements.
const LONGEST_STATEMENT: usize = 72;
/// What has no statements to split over is not written if it is longer than this.
const LONGEST_EXPRESSION: usize = 200;

/// Where code is to stand.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub language: Language,
    pub style: Style,
    /// Those that may be named, best first.
    pub types: &'a [IntType],
    /// The type that constants follow.
    pub result: &'a IntType,
    pub has_statements: bool,
}

pub(crate) struct Definition {
    /// Of the variable. In C the value may have another, and is converted.
    pub ty: IntType,
    pub value: Expr,
}

/// Code whose variables have numbers, and no names yet.
pub(crate) struct Draft {
    pub definitions: Vec<Definition>,
    /// One for each root.
    pub results: Vec<Expr>,
    pub operations: u32,
}

impl Draft {
    /// `None` if the language cannot say it well.
    pub fn of(
        context: Context,
        program: &Program,
        inputs: &[Expr],
        first_variable: usize,
        wanted: &[Wanted],
    ) -> Option<Draft> {
        let Context { language, mut style, .. } = context;
        style.is_branch_free |= !style.has_branches();
        let program = prepared(program, language, style);
        let dag = &program.dag;
        let cone = dag.cone(&program.roots);
        let types = inputs.iter().map(|input| &input.ty).chain([context.result]).chain(context.types);
        let mut terms = Terms {
            dag,
            facts: if style.is_total { no_facts(&program) } else { facts(&program) },
            exprs: IdMap::default(),
            types: types.filter(|ty| is_fixed(ty)).cloned().collect(),
            result: context.result,
            language,
            style,
        };
        let mut uses = mentions(&program, &cone);
        // C tests a value for zero before it counts its zeros.
        let is_tested = |node: &&Node| {
            matches!(node.op, Op::Ctlz | Op::Cttz)
                && node.flags != Flags::NONZERO
                && dag.complemented(node.operands[0]).is_none()
        };
        for count in cone
            .iter()
            .map(|&id| &dag[id])
            .filter(is_tested)
            .filter(|_| language != Language::Rust && !style.has_bit_header)
        {
            *uses.entry(count.operands[0]).or_default() += u32::from(terms.bounds(count.operands[0], false).min == 0);
        }
        let has_statements = context.has_statements && !style.is_one_expression;
        let mut definitions = Vec::new();
        for &id in cone.iter().filter(|&&id| dag[id].op != Op::Const) {
            let node = &dag[id];
            let expr = if node.op == Op::Input { inputs[node.imm as usize].clone() } else { operation(&terms, id)? };
            let mut expr = terms.settled(id, expr);
            let is_free_to_repeat = matches!(expr.kind, Kind::Variable(_))
                || (matches!(node.op, Op::ZExt | Op::SExt | Op::Trunc) && is_short(&expr, language));
            let is_long = print::length(language, &expr) > LONGEST_STATEMENT;
            let is_worth_a_name = (uses[&id] > 1 && !is_free_to_repeat) || (uses[&id] > 0 && is_long);
            if has_statements && node.op != Op::Input && is_worth_a_name {
                let ty = variable_type(&terms, id, &expr)?;
                let variable = Expr::variable(first_variable + definitions.len(), &ty).within(Some(expr.bounds));
                definitions.push(Definition { value: converted(&terms, expr, Some(&ty)), ty });
                expr = terms.settled(id, variable);
            }
            if !style.is_total && print::length(language, &expr) > LONGEST_EXPRESSION {
                return None;
            }
            terms.exprs.insert(id, expr);
        }
        let results = program.roots.iter().zip(wanted).map(|(&root, wanted)| {
            result(&terms, root, wanted)
                .map(|value| converted(&terms, value, Some(&wanted.ty).filter(|_| wanted.is_converted)))
        });
        let operations = cone.iter().filter(|&&id| dag[id].op.arity() > 1).count() as u32;
        Some(Draft { definitions, operations, results: results.collect::<Option<_>>()? })
    }

    pub fn reads_from(&self, first_definition: usize, variable: usize) -> bool {
        let values = self.definitions[first_definition..].iter().map(|definition| &definition.value);
        values.chain(&self.results).any(|value| value.contains(&|expr| expr.kind == Kind::Variable(variable)))
    }
}

/// The program in the operators and the forms that will be written.
fn prepared(program: &Program, language: Language, style: Style) -> Program {
    let is_rust = language == Language::Rust;
    let is_rotation = |node: &Node| node.op.is_funnel() && node.operands[0] == node.operands[1];
    let has = |node: &Node| match node.op {
        _ if is_rust => rust::has(node, style),
        Op::Bitreverse | Op::Fshl | Op::Fshr if style.is_formula => [8, 16, 32, 64].contains(&node.width.bits()),
        _ => style.has_bit_header && is_rotation(node),
    };
    let program = phrase::rephrased(&expand::expanded(program, has));
    if !style.is_branch_free {
        return program;
    }
    let program = branch_free::without_selects(&program);
    if is_rust || style.has_bit_header { program } else { branch_free::without_zero_tests(&program, style.int_bits) }
}

/// How many times each node would be written, if its users had names.
fn mentions(program: &Program, cone: &[Id]) -> IdMap<u32> {
    let mut uses = program.dag.use_counts(cone);
    if program.roots.len() > 1 {
        for root in &program.roots {
            *uses.entry(*root).or_default() += 1;
        }
    }
    // A rotation names its value once.
    for rotation in cone.iter().map(|&id| &program.dag[id]).filter(|node| node.op.is_funnel()) {
        uses.entry(rotation.operands[0]).and_modify(|count| *count -= 1);
    }
    uses
}

/// Whether an expression reads as one word, as `(uint8_t)x` does.
fn is_short(expr: &Expr, language: Language) -> bool {
    !expr.contains(&|part| match part.kind {
        Kind::Cast => language == Language::Rust,
        Kind::Method(_) => false,
        _ => part.operands.len() > 1,
    })
}

fn operation(terms: &Terms, id: Id) -> Option<Expr> {
    match terms.language {
        Language::Rust => rust::Writer { terms }.operation(id),
        Language::C | Language::Cpp => c::Writer::new(terms).operation(id),
    }
}

fn result(terms: &Terms, root: Id, wanted: &Wanted) -> Option<Expr> {
    match terms.language {
        Language::Rust => rust::Writer { terms }.result(root, wanted),
        Language::C | Language::Cpp => c::Writer::new(terms).result(root, wanted),
    }
}

/// An expression that is converted to some type, without what `-Wconversion` warns of. Only patches need that.
fn converted(terms: &Terms, value: Expr, to: Option<&IntType>) -> Expr {
    if terms.language == Language::Rust || terms.style.is_total { value } else { c::explicit(terms, value, to) }
}

fn variable_type(terms: &Terms, id: Id, value: &Expr) -> Option<IntType> {
    match terms.language {
        Language::Rust => Some(value.ty.clone()),
        Language::C | Language::Cpp => c::Writer::new(terms).variable_type(id, value),
    }
}
