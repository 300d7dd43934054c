//! Named intrinsics: LLVM's, with `_` for `.`, and the usual C spellings.

use super::Type;
use super::expression::{Reader, Value};
use super::lexer::Token;
use crate::ir::{Flags, Node, Op, Signature, Width};
use crate::syntax::{Result, suggestion};

/// Each name, and its operator for unsigned and for signed operands.
const ALIASES: [(&str, Op, Op); 8] = [
    ("popcount", Op::Ctpop, Op::Ctpop),
    ("clz", Op::Ctlz, Op::Ctlz),
    ("ctz", Op::Cttz, Op::Cttz),
    ("rotl", Op::Fshl, Op::Fshl),
    ("rotr", Op::Fshr, Op::Fshr),
    ("min", Op::UMin, Op::SMin),
    ("max", Op::UMax, Op::SMax),
    ("parity", Op::Ctpop, Op::Ctpop),
];

pub(super) fn name(op: Op) -> String {
    op.name().replace('.', "_")
}

fn intrinsics() -> impl Iterator<Item = Op> {
    Op::pure().filter(|&op| op >= Op::Ctpop).chain([Op::Freeze])
}

/// A compiler builtin's plain name, and the type that it takes.
fn builtin(name: &str) -> Option<(&str, Type)> {
    let name = name.strip_prefix("__builtin_")?;
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let (stem, width) = match name[stem.len()..].parse() {
        Ok(bits) => (stem, Width::new(bits)?),
        Err(_) => (name.trim_end_matches('l'), if name.ends_with('l') { Width::I64 } else { Width::I32 }),
    };
    let stem = match stem {
        "rotateleft" => "rotl",
        "rotateright" => "rotr",
        other => other,
    };
    Some((stem, Type::unsigned(width)))
}

impl Reader<'_> {
    /// After the opening bracket.
    pub(super) fn call(&mut self, callee: Token) -> Result<Value> {
        let mut args = vec![self.expression()?];
        while self.accept(",") {
            args.push(self.expression()?);
        }
        self.expect(")")?;
        let (word, stated) = builtin(callee.text).map_or((callee.text, None), |(word, of)| (word, Some(of)));
        // Operands are not promoted, and a constant takes the type of the others.
        let is_rotate = word.starts_with("rot");
        let deciding = &args[..if is_rotate { 1 } else { args.len() }];
        let varying =
            deciding.iter().filter(|arg| self.dag[arg.id].op != Op::Const).map(|arg| arg.of).reduce(Type::common);
        let of = stated.or(varying).unwrap_or(args[0].of);
        let alias =
            ALIASES.iter().find(|alias| alias.0 == word).map(|alias| if of.is_signed { alias.2 } else { alias.1 });
        let Some(op) = alias.or(intrinsics().find(|&op| name(op) == word)) else {
            let names: Vec<String> = intrinsics().map(name).collect();
            let hint = suggestion(word, names.iter().map(String::as_str).chain(ALIASES.map(|alias| alias.0)));
            return Err(callee.error(format!("unknown function `{}`{hint}", callee.text)));
        };
        let expected = op.arity() - usize::from(is_rotate);
        if args.len() != expected {
            let noun = if expected == 1 { "argument" } else { "arguments" };
            return Err(callee.error(format!("`{}` takes {expected} {noun}", callee.text)));
        }
        let rotated = is_rotate.then_some(args[0]);
        let ids: Vec<_> = rotated.into_iter().chain(args).map(|arg| self.cast(arg, of).id).collect();
        let result = match op.signature() {
            Signature::Predicate => Type::BOOL,
            Signature::Ordering => Type::signed(self.default.max(Width::of(2))),
            _ => of,
        };
        if !op.accepts(of.width, result.width) {
            return Err(callee.error(format!("there is no `{word}` of {of}")));
        }
        let is_count = matches!(op, Op::Ctpop | Op::Ctlz | Op::Cttz);
        let flags = if stated.is_some() && is_count { op.allowed_flags() } else { Flags::NONE };
        let mut id = match op {
            Op::Freeze => self.dag.freeze(ids[0]),
            _ if flags != Flags::NONE && self.dag[ids[0]].constant().is_none_or(|value| value == 0) => {
                self.dag.add(Node::new(op, result.width, &ids).with_flags(flags))
            }
            _ => self.add(Node::new(op, result.width, &ids)),
        };
        if word == "parity" {
            id = self.dag.simplify_constant(Op::And, id, 1);
        }
        let value = Value { id, of: result };
        Ok(if stated.is_some() && is_count { self.cast(value, Type::signed(Width::I32)) } else { value })
    }
}
