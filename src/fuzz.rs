//! Each reader as a function that must not panic, for `fuzz/` and for a seeded test.

use crate::engine::cost::{Objective, Target};
use crate::engine::effort::Effort;
use crate::engine::rules::RuleSet;
use crate::engine::solve::Solver;
use crate::ir::Width;
use crate::lang::expression::Expression;
use crate::lang::{self, Error, Render, write};
use crate::llvm;
use crate::rewrite::survey;

/// What was read, if anything. An error must be one that can be shown with its place.
fn shown<T>(result: Result<T, Error>, text: &str) -> Option<T> {
    result.inspect_err(|error| assert!(error.render("input", text).starts_with("input:"))).ok()
}

pub fn llvm(text: &str) {
    let Some(module) = shown(llvm::read(text), text) else { return };
    for function in &module.functions {
        survey::function(&module, function);
    }
    let solver = Solver::new(RuleSet::new(Vec::new()), Effort::Rules);
    let (text, items) = solver.module(&module, Target::generic(), &|_: &str| true, || ());
    assert!(items.iter().all(|item| !matches!(item.status, crate::rewrite::Status::Failed(_))), "{items:?}");
    assert!(llvm::read(&text).is_ok(), "the result does not read back:\n{text}");
}

pub fn sexp(text: &str) {
    for snippet in shown(lang::sexp::read(text, Width::I32), text).into_iter().flatten() {
        survey::snippet(&snippet);
        let written = lang::sexp::write(Some("f"), &snippet.program, &snippet.assumed, Width::I32);
        assert!(lang::sexp::read(&written, Width::I32).is_ok(), "this does not read back:\n{written}");
    }
}

pub fn infix(text: &str) {
    let Some(mut expression) = shown(Expression::read(text, Width::I32), text) else { return };
    expression.write(&expression.snippet.program, Width::I32);
    for language in [write::Language::C, write::Language::Rust] {
        write::functions(language, &[("f", Ok(&expression.snippet.program))]);
    }
    shown(expression.beside(text, Width::of(7)), text);
}

pub fn rules(text: &str) {
    let from_json = crate::engine::rules::json::read(text).into_iter().flatten().map(|finding| finding.rule);
    for rule in shown(crate::engine::rules::read(text), text).into_iter().flatten().chain(from_json) {
        rule.instances(Width::of(8), &[Width::BOOL, Width::of(4)]).for_each(drop);
    }
    for replacement in lang::souper::read(text).into_iter().filter_map(|(_, read)| shown(read, text)) {
        replacement.pair();
    }
    shown(Target::read(text, Objective::Size), text);
}

/// A task or a table. Only the reader is given time.
pub fn tasks(text: &str) {
    shown(crate::synthesize::Question::read(text, Width::I32), text);
}

#[cfg(test)]
mod tests {
    /// Cuts, repeats and swaps words, which keeps much of a text readable.
    fn mutate(rng: &mut fastrand::Rng, text: &str) -> String {
        const ODD: [&str; 14] = [
            "(",
            ")",
            "{",
            "}",
            "\n",
            "\"",
            "é",
            "i0",
            "i1",
            "i129",
            "-1",
            "%0",
            ",",
            "340282366920938463463374607431768211456",
        ];
        let mut words: Vec<&str> = text.split_inclusive([' ', '(', ')', '\n', ',']).collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..words.len());
            let other = rng.usize(..words.len());
            match rng.u8(..4) {
                0 => words[at] = "",
                1 => words[at] = words[other],
                2 => words.swap(at, other),
                _ => words.insert(at, ODD[rng.usize(..ODD.len())]),
            }
        }
        words.concat()
    }

    #[test]
    fn no_reader_panics_on_mangled_input() {
        let body = "static const u8 t[4] = {1, 2, 3};\nint f(uint32_t x, long y) { if (x == 0) return 32; else { y >>= 3; } \
            int n = __builtin_clz(x) + t[x & 3]; return y ? (u8)n / y : rotl(x, sizeof(int)) && !n; }";
        let readers = [
            (super::llvm as fn(&str), include_str!("../corpus/loops.ll")),
            (super::llvm, include_str!("../corpus/rotates.ll")),
            (super::sexp, include_str!("../corpus/counts.sexp")),
            (super::sexp, include_str!("../corpus/known-bits.sexp")),
            (super::infix, body),
            (super::tasks, include_str!("../corpus/average.sl")),
            (super::tasks, "x, y -> z\n'a' 0b1?0 -> -3 # note\n0x1f, 2 -> ?\n7 7 0x?1\n"),
            (
                super::rules,
                "%0:i8 = var (range=[1,9))\n%b = block 2\n%1:i9 = sadd.with.overflow %0, 3:i8\n%2 = extractvalue %1, 0\n\
                %3 = phi %b, %2, %0\nblockpc %b 0 %0 1\ninfer %3 (demandedBits=00001111)\n%4:i8 = shlnw %0, 1\nresult %4\n",
            ),
            (super::rules, include_str!("../rules/rotates.rules")),
            (super::rules, include_str!("../targets/generic.target")),
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for (read, text) in readers {
            for mangled in (0..1500).map(|_| mutate(&mut rng, text)) {
                assert!(std::panic::catch_unwind(|| read(&mangled)).is_ok(), "on this input:\n{mangled}");
            }
        }
    }
}
