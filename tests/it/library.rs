//! The library, as a program that embeds it sees it.

use bitsat::egraph::egg::{AstSize, Extractor};
use bitsat::term::{Builder, Flags, Input, Op, Outcome, Term, Width};
use bitsat::{
    Difference, Effort, ErrorKind, Format, Judgement, Observed, Optimizer, Options, Rule, RuleFormat, Source, Verdict,
};

const BYTE: Width = Width::of(8);

fn optimizer(change: impl FnOnce(&mut Options)) -> Optimizer {
    let mut options = Options::default();
    change(&mut options);
    Optimizer::new(&options).unwrap()
}

/// `x + 1 > x`, signed.
fn grows(flags: Flags) -> Term {
    let mut code = Builder::default();
    let (x, one) = (code.input(Input::plain("x", BYTE)).unwrap(), code.constant(BYTE, 1));
    let sum = code.op_with(Op::Add, flags, &[x, one]).unwrap();
    let result = code.op(Op::Slt, &[x, sum]).unwrap();
    code.finish(result).unwrap()
}

#[test]
fn a_flag_decides_a_result_and_a_counterexample_is_data() {
    let optimizer = optimizer(|_| ());
    let item = optimizer.optimize(&grows(Flags::NSW));
    let always = item.term().unwrap();
    assert!(item.cost_after == 0 && item.wins[0].methods.confirmed_by_z3());
    assert_eq!(always.evaluate(&[127]).unwrap(), Outcome::Value(1));

    let Judgement::Refuted(refutation) = optimizer.verify(&grows(Flags::NONE), &always).judgement else { panic!() };
    assert_eq!(refutation.difference, Difference::Value);
    assert_eq!(refutation.inputs[0].value, Observed::Number(BYTE, 127));
    assert_eq!(refutation.source, Observed::Number(Width::BOOL, 0));
}

#[test]
fn an_ill_formed_term_is_an_error() {
    let mut code = Builder::default();
    let (x, wide) = (code.input(Input::plain("x", BYTE)).unwrap(), code.constant(Width::I32, 1));
    assert_eq!(code.op(Op::Add, &[x, wide]).unwrap_err().to_string(), "there is no `add` from (i8, i32) to i32");
    assert!(code.op(Op::Add, &[x]).is_err() && code.op(Op::Add, &[]).is_err() && code.op(Op::Add, &[x; 4]).is_err());
    assert!(code.op_with(Op::And, Flags::NSW, &[x, x]).is_err() && code.op(Op::ZExt, &[x]).is_err());
    assert!(code.op_to(Op::Trunc, Flags::NONE, &[x], Width::I32).is_err() && code.assume(x).is_err());
    assert!(code.input(Input::plain("x", BYTE)).is_err() && Builder::default().finish(x).is_err());
    let (narrow, wide) = (code.finish(x).unwrap(), code.finish(wide).unwrap());
    assert!(matches!(optimizer(|_| ()).verify(&narrow, &wide).judgement, Judgement::Unsupported(_)));
}

#[test]
fn an_error_has_its_place() {
    let source = Source::new("a.ll", "define i8 @f() {\n  ret i8 %y\n}", Format::Llvm);
    let error = optimizer(|_| ()).optimize_source(&source, &|_| true).err().unwrap();
    let place = error.location().unwrap();
    assert_eq!((error.kind(), &*place.file, place.line, place.column), (ErrorKind::Input, "a.ll", 2, 10));
}

#[test]
fn a_rule_of_ones_own_is_proved_before_it_is_used() {
    let mut optimizer = optimizer(|options| options.effort = Effort::Rules);
    let wrong = Rule::read("mine.rules", "(rule wrong (or ?x ?y) (add ?x ?y))").unwrap();
    assert_eq!(optimizer.add_rules(wrong).unwrap_err().kind(), ErrorKind::WrongRule);

    let [source, target] =
        ["((x >> 3) + ((x & 7) != 0)) << 3", "(x + 7) & -8"].map(|text| optimizer.parse(text).unwrap());
    assert!(optimizer.optimize(&source).cost_after > 2);
    let list = optimizer.generalize(&source, &target).rules.into_iter().collect();
    optimizer.add_rules(Rule::read("found.rules", &optimizer.export(&list, RuleFormat::Rules).text).unwrap()).unwrap();
    assert_eq!(optimizer.optimize(&source).cost_after, 2);
}

#[test]
fn a_target_of_ones_own_sets_the_prices_and_cannot_run_a_plugin() {
    let mut optimizer = optimizer(|_| ());
    optimizer.set_target("slow.target", "(default 1 1) (op mul (i32 9 9))").unwrap();
    let item = optimizer.optimize(&optimizer.parse("x * 3").unwrap());
    assert_eq!((item.cost_before, item.cost_after), (9, 2));
    assert!(optimizer.set_target("bad.target", "(machine (triple x86_64) (clang -fplugin=a.so))").is_err());
}

#[test]
fn the_egraph_has_the_equal_terms_and_their_known_bits() {
    let optimizer = optimizer(|_| ());
    let (egraph, root) = optimizer.egraph(&optimizer.parse("((x | y) - (x & y)) << 4").unwrap());
    let (_, smallest) = Extractor::new(&egraph, AstSize).find_best(root);
    assert!(smallest.iter().any(|node| node.op == Op::Xor) && egraph[root].data.known().zeros == 15);
}

#[test]
fn expressions_are_verified_with_undef() {
    let snippet = |term: &str| format!("(snippet f (inputs (x i8 maybe-poison)) {term})");
    let verdict = bitsat::verify_expressions(&snippet("(shl x 1)"), &snippet("(add x x)"), &Options::default());
    assert!(matches!(verdict, Ok(Verdict::Refuted(text)) if text.contains("undef")));
}

#[test]
fn a_small_stack_of_the_caller_is_enough() {
    let sum = |order: fn(usize) -> usize| (0..60).map(|at| format!("x{}", order(at))).collect::<Vec<_>>().join(" ^ ");
    let mut options = Options::default();
    options.width = 128;
    let verify = move || {
        bitsat::verify_expressions(
            &format!("({}) == 0", sum(|at| at)),
            &format!("({}) == 0", sum(|at| 59 - at)),
            &options,
        )
    };
    let verdict = std::thread::Builder::new().stack_size(256 << 10).spawn(verify).unwrap().join().unwrap();
    assert_eq!(verdict.unwrap(), Verdict::Proved);
}
