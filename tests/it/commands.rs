//! Exit codes, options and what goes to which stream.

use crate::Sandbox;
use crate::testing::has_tools;

#[test]
fn verify_exits_by_its_worst_verdict() {
    let sandbox = Sandbox::new();
    sandbox.ok("bitsat verify -e 'x % n' -e 'x & (n - 1)' --assume 'popcount(n) == 1'");
    assert!(sandbox.expect(1, "bitsat verify -e 'x % n' -e 'x & (n - 1)'").out.starts_with("refuted"));
    assert!(sandbox.expect(1, "bitsat verify -e x -e 0 --assume 'x < x'").out.starts_with("vacuous"));
    sandbox.expect(2, "bitsat verify -e x");
    sandbox.write(
        "pair.ll",
        "define i8 @src(ptr %p) {\n %x = load volatile i8, ptr %p\n ret i8 %x\n}\ndefine i8 @tgt(ptr %p) {\n ret i8 0\n}\n",
    );
    assert!(sandbox.expect(3, "bitsat verify pair.ll").out.starts_with("unsupported"));
    sandbox.expect(2, "bitsat verify $ROOT/corpus/rotates.ll $ROOT/corpus/popcount.ll");
}

#[test]
fn prove_says_what_it_proved_of_each_rule() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.rules",
        "(rule linear (or ?x ?y) (add ?x ?y) :if (disjoint ?x ?y))
         (rule swap (bswap (bswap ?x)) ?x)
         (rule wrong (sdiv ?x 2) (ashr ?x 1))
         (rule never (add ?x ?C) ?x :if (ult ?C 0))",
    );
    sandbox.expect(1, "bitsat prove mine.rules --report r.json");
    let results = sandbox.results("r.json");
    assert_eq!(
        results.iter().map(|result| &result["status"]).collect::<Vec<_>>(),
        ["proved", "proved", "refuted", "vacuous"]
    );
    assert_eq!(results[0]["all_widths"], true);
    assert_eq!(results[1]["widths_proved"], serde_json::json!([16, 32, 64, 128]));
    let refusal = sandbox.expect(1, "bitsat optimize -e 'x + 0' --rules mine.rules");
    assert!(refusal.out.is_empty() && refusal.err.contains("refuted wrong") && refusal.err.contains("?x = "));
}

#[test]
fn check_lists_what_could_be_better_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let run = sandbox.expect(1, "bitsat optimize $ROOT/corpus/rotates.ll --check --target generic");
    assert!(run.out.matches(": cost ").count() == 5 && run.out.contains("guarded_rotl: cost"), "{run:?}");
    let run = sandbox.expect(1, "bitsat optimize $ROOT/corpus/rotates.ll --check");
    assert!(run.out.matches(": cost ").count() == 3 && run.out.contains("guarded_rotl: cost"), "{run:?}");
    assert_eq!(sandbox.ok("bitsat optimize - --check < $ROOT/corpus/rotates.ll.expected; ls"), "");
}

#[test]
fn a_function_that_is_improved_in_parts_is_emitted_as_improved() {
    let mut module = String::from("define i32 @f(i32 noundef %v0, i32 noundef %y) {\n");
    for at in 0..20 {
        module += &format!("%either{at} = or i32 %v{at}, %y\n%both{at} = and i32 %v{at}, %y\n");
        module += &format!("%one{at} = sub i32 %either{at}, %both{at}\n%v{} = udiv i32 %one{at}, 3\n", at + 1);
    }
    let sandbox = Sandbox::new();
    sandbox.write("long.ll", module + "ret i32 %v20\n}\n");
    let emitted = sandbox.ok("bitsat optimize long.ll --emit c");
    assert!(emitted.contains(" ^ ") && !emitted.contains(" | "), "{emitted}");
}

#[test]
fn every_form_can_be_emitted_and_read_again() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("bitsat optimize $ROOT/corpus/counts.sexp --emit ll -o a.ll && bitsat optimize a.ll --emit sexp -o b.sexp");
    sandbox.ok("bitsat verify $ROOT/corpus/counts.sexp b.sexp");
    assert!(sandbox.ok("bitsat optimize a.ll --emit c").contains("return __builtin_bswap32(x);"));
    assert!(sandbox.ok("bitsat optimize a.ll --emit rust").contains("x.swap_bytes()"));
    assert!(sandbox.ok("bitsat optimize $ROOT/corpus/loops.ll --emit c").contains("// unrolled_sum is left out"));
}

#[test]
fn explain_names_the_rule_and_the_fact_behind_its_guard() {
    let run =
        Sandbox::new().expect(0, "bitsat optimize -e '(x << 4 | 3) + 1' --width 8 --explain --effort rules --dot -");
    assert!(run.err.contains("or-is-add") && run.err.contains("????0000"), "{run:?}");
    assert!(run.out.contains("digraph") && run.out.contains("????0100"), "{run:?}");
}

#[test]
fn analyze_follows_facts_round_a_loop() {
    let table = Sandbox::new().ok("bitsat analyze $ROOT/corpus/loops.ll");
    let patterns: Vec<&str> = table
        .lines()
        .filter(|line| line.starts_with("%i = phi"))
        .filter_map(|line| line.split_whitespace().nth(4))
        .collect();
    assert!(patterns[0].ends_with("?00") && patterns[1].ends_with("??0"), "{table}");
}

#[test]
fn a_users_target_changes_the_result() {
    let sandbox = Sandbox::new();
    sandbox.write("slow.target", "(default 1 1) (op mul (i64 9 9))");
    assert_eq!(sandbox.ok("bitsat optimize -e '(x << 3) + x' --target generic"), "x * 9\n");
    assert_eq!(sandbox.ok("bitsat optimize -e '(x << 3) + x' --target slow.target"), "(x << 3) + x\n");
    sandbox.write("empty.target", "");
    assert!(sandbox.expect(2, "bitsat optimize -e x --target empty.target").err.contains("has no prices"));
    assert!(sandbox.expect(2, "bitsat optimize -e x --target arch64").err.contains("did you mean `aarch64`?"));
    assert!(sandbox.expect(0, "bitsat optimize -e 'a + b + c + d' --objective latency").err.starts_with("cost 3 -> 2"));
}

#[test]
fn a_stock_z3_answers_the_dumped_queries_the_same_way() {
    let sandbox = Sandbox::new();
    sandbox.ok("bitsat verify -e 'x / 10' -e '(uint64_t)x * 0xcccccccd >> 35' --dump-smt smt");
    sandbox.expect(1, "bitsat verify -e '(x ^ 0x1234567) * 5 == 0x7654321' -e 0 --dump-smt smt --prover z3");
    let said = sandbox.ok("grep -ho 'status [a-z]*' smt/* | cut -d' ' -f2");
    assert!(said.lines().any(|line| line == "sat") && said.contains("unsat"), "{said}");
    if has_tools(&["z3"]) {
        assert_eq!(sandbox.ok("for query in smt/*; do z3 $query; done"), said);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let run = Sandbox::new().expect(0, "bitsat analyze $ROOT/corpus/idioms.ll | head -1");
    assert_eq!((run.out.lines().count(), run.err.as_str()), (1, ""));
}

#[test]
fn help_has_examples_and_obeys_no_color() {
    let sandbox = Sandbox::new();
    assert!(sandbox.ok("CLICOLOR_FORCE=1 bitsat --help").contains('\u{1b}'));
    let help = sandbox.ok("CLICOLOR_FORCE=1 NO_COLOR=1 bitsat optimize --help");
    assert!(help.contains("Examples:") && !help.contains('\u{1b}'));
    assert!(sandbox.ok("bitsat completions bash | tee script; bash -n script").contains("--effort"));
}
