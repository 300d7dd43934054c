//! Lower bounds, limits on operators, holes, tables and SyGuS tasks.

use crate::Sandbox;
use serde_json::Value;

/// The result that `optimize` prints, which is verified against its input, and its entry in the report.
fn optimized(expression: &str, options: &str) -> (String, Value) {
    let sandbox = Sandbox::new();
    let result = sandbox.ok(&format!("bitsat optimize -e '{expression}' {options} --report r.json"));
    for form in if options.contains("--all") { result.lines().collect() } else { vec![&*result] } {
        sandbox.ok(&format!("bitsat verify -e '{expression}' -e '{form}'"));
    }
    (result, sandbox.results("r.json").remove(0))
}

#[test]
fn a_bound_is_met_by_a_minimal_result_and_never_passes_the_cost() {
    for (expression, least) in [("(x | y) - (x & y)", 1), ("x & (x - 1)", 2), ("~x & (x - 1)", 3), ("x * x + y * 3", 3)]
    {
        let (_, entry) = optimized(expression, "--minimal");
        assert_eq!([&entry["lower_bound"], &entry["cost_after"]], [least, least], "{entry}");
        assert!(entry["bound"].as_str().unwrap().starts_with("minimal"), "{entry}");
    }
    let (_, entry) = optimized("(a * b ^ c) * (a + d) ^ b * c + d >> 3", "--minimal --effort quick");
    assert!(entry["lower_bound"].as_u64() < entry["cost_after"].as_u64(), "{entry}");
    assert!(entry["bound"].as_str().unwrap().starts_with("not proved minimal"), "{entry}");
}

#[test]
fn a_bound_counts_a_shared_value_once() {
    let (result, entry) = optimized("x * x * x * x", "--minimal --ops mul");
    assert_eq!(entry["lower_bound"], 2, "{result}");
}

#[test]
fn a_result_keeps_to_its_operators_even_if_it_is_dearer() {
    for (expression, ops) in [
        ("(or x y)", "and,xor"),
        ("(select (ne c 0) x y)", "and,or,xor,sub,lshr"),
        ("(smax x y)", "and,or,xor,sub,ashr"),
        ("(zext i32 (eq x y))", "or,sub,xor,lshr"),
        ("(mul x 1234567)", "add,shl"),
        ("(mul x -1000)", "add,sub,shl"),
        ("(udiv x 7)", "mul,lshr,add,sub"),
        ("(ctpop x)", "and,add,lshr"),
        ("(add x y)", "and,or,xor,shl"),
    ] {
        let (result, _) = optimized(expression, &format!("--ops {ops} --width 32"));
        let heads = result.split('(').skip(1).map(|form| form.split([' ', ')', '\n']).next().unwrap());
        let is_free =
            |head: &str| ["snippet", "inputs", "let", "c", "x", "y", "zext", "trunc", "freeze"].contains(&head);
        for head in heads.filter(|head| !is_free(head)) {
            assert!(ops.split(',').any(|op| op == head), "{expression} has {head}: {result}");
        }
    }
}

#[test]
fn a_complement_and_a_negation_may_be_had_alone() {
    assert!(!optimized("x ^ y", "--ops and,not").0.contains(['^', '|', '-']));
    assert_eq!(optimized("x - y", "--ops add,neg").0, "x + -y\n");
}

#[test]
fn no_form_within_the_limits_is_no_result() {
    let run = Sandbox::new().expect(3, "bitsat optimize -e 'x + y' --ops and,or --effort quick");
    assert!(run.out.is_empty() && run.err.contains("no form within the limits"), "{run:?}");
    assert!(Sandbox::new().expect(2, "bitsat optimize -e x --ops adn").err.contains("unknown operator `adn`"));
}

#[test]
fn a_function_with_branches_becomes_masks() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.ll",
        "define i32 @f(i32 noundef %x, i32 noundef %y) {\n  %c = icmp slt i32 %x, 0\n  br i1 %c, label %a, label %b\n\
        a:\n  %m = call i32 @llvm.umax.i32(i32 %x, i32 %y)\n  ret i32 %m\nb:\n  ret i32 %y\n}\n",
    );
    let result =
        sandbox.ok("bitsat optimize in.ll --branch-free -o out.ll; bitsat verify in.ll out.ll >&2; cat out.ll");
    assert!(["select", "br ", "call ", "mul"].iter().all(|word| !result.contains(word)), "{result}");
}

#[test]
fn a_loop_is_closed_and_then_kept_to_the_operators() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.ll",
        "define i8 @f(i8 noundef %x) {\nentry:\n  br label %loop\nloop:\n  %v = phi i8 [%x, %entry], [%rest, %loop]\n\
        %n = phi i8 [0, %entry], [%m, %loop]\n  %bit = and i8 %v, 1\n  %m = add i8 %n, %bit\n  %rest = lshr i8 %v, 1\n\
        %more = icmp ne i8 %rest, 0\n  br i1 %more, label %loop, label %end\nend:\n  ret i8 %m\n}\n\
        define i8 @g(ptr %p) {\n  %v = load i8, ptr %p\n  ret i8 %v\n}\n",
    );
    let run = sandbox.expect(3, "bitsat optimize in.ll --ops and,add,lshr --target generic -o out.ll");
    assert!(run.err.contains("g: no form within") && !run.err.contains("f: no form"), "{run:?}");
    let result = sandbox.ok("bitsat verify in.ll out.ll >&2; cat out.ll");
    assert!(["phi", "call "].iter().all(|word| !result.contains(word)), "{result}");
}

#[test]
fn all_the_best_forms_differ() {
    let (result, _) = optimized("~x & (x - 1)", "--all 4 --target generic");
    assert_eq!(result.lines().collect::<std::collections::BTreeSet<_>>().len(), 4, "{result}");
    assert_eq!(optimized("(x ^ y) ^ x", "--all 4").0, "y\n");
}

#[test]
fn holes_are_filled_or_ruled_out() {
    let sandbox = Sandbox::new();
    for (pair, constants) in [
        ("-e 'x / 10' -e 'x * ?C >> ?D' --assume 'x < 1000'", "?C = 205\n  ?D = 11"),
        ("-e 'x / 10' -e '(u32)((u64)x * (u64)?C >> ?D)'", "?C = 0xcccccccd\n  ?D = 35"),
        ("-e 'u16 x; x % 3 == 0' -e '(u16)(x * ?C) <= ?D'", "?C = 0xaaab\n  ?D = 0x5555"),
        ("-e '(urem x 8)' -e '(and x ?M)'", "?M = 7"),
    ] {
        let verdict = sandbox.ok(&format!("bitsat verify {pair}"));
        assert!(verdict.contains(constants), "{verdict}");
    }
    assert!(sandbox.expect(1, "bitsat verify -e 'x * x' -e 'x & ?M'").out.contains("whatever the constants are"));
    // A divisor of zero would make any target right.
    sandbox.expect(1, "bitsat verify -e 'x / ?C' -e '~x'");
    // Neither of these is a hole.
    sandbox.expect(1, "bitsat verify -e '(add ?x ?y)' -e '(or ?x ?y)'");
    sandbox.expect(1, "bitsat verify -e '(x)?A:B' -e 'B'");
    sandbox.ok("bitsat verify -e 'i1?a:b' -e 'i1 ? a : b'");
    assert!(sandbox.ok("bitsat verify -e 'x % 8' -e 'u8 ?M; x & ?M'").contains("?M = 7"));
    sandbox.expect(2, "bitsat optimize -e 'x & ?M'");
}

#[test]
fn a_reserved_constant_is_filled_and_a_bad_replacement_costs_only_itself() {
    let sandbox = Sandbox::new();
    let hole = "%x:i8 = var\n%a = urem %x, 16\ninfer %a\n%k:i8 = reservedconst\n%r = and %x, %k\nresult %r\n";
    sandbox.write("in.opt", format!("%x:i8 = var\n%y = odd %x\ninfer %y\n\n{hole}"));
    let run = sandbox.expect(2, "bitsat optimize in.opt");
    assert!(run.out.contains("%r = and %x, 15:i8\n") && run.err.contains("in.opt:2:6"), "{run:?}");
}

#[test]
fn a_table_gets_a_function_that_is_right_on_its_rows() {
    let sandbox = Sandbox::new();
    let mut rng = fastrand::Rng::with_seed(1);
    let scattered: Vec<(u32, u32)> = (0..20).map(|_| (rng.u32(..), rng.u32(..200))).collect();
    let codes = [200, 301, 302, 404, 500, 503, 418, 201].into_iter().zip(0..).collect();
    let thirds = (0..90).map(|x| (x, x / 3)).collect();
    for (rows, most) in [(scattered, 7), (codes, 4), (thirds, 2)] {
        sandbox.write("rows", rows.iter().map(|(x, y)| format!("{x}, {y}\r\n")).collect::<String>());
        let run = sandbox.expect(0, "bitsat synthesize rows --effort quick --target generic --report r.json");
        assert!(run.err.contains(&format!("for these {} rows only", rows.len())), "{run:?}");
        assert!(sandbox.json("r.json")["cost_after"].as_u64().unwrap() <= most, "{run:?}");
        for (x, y) in rows.iter().step_by(7) {
            sandbox.ok(&format!("bitsat verify -e 'x * 0 + {y}' -e '{}' --assume 'x == {x}'", run.out.trim()));
        }
    }
    assert_eq!(sandbox.ok("printf '0b0? 0\\n0b1? 1\\n4 ?\\n5 0b1?\\n' | bitsat synthesize -"), "x >> 1\n");
}

#[test]
fn each_task_gets_an_answer_of_the_size_that_it_states() {
    let sandbox = Sandbox::new();
    for name in ["layers", "constants", "relation", "cases"] {
        let path = crate::own(&format!("tests/data/tasks/{name}.sl"));
        let answer = sandbox.ok(&format!("bitsat synthesize {path} --report r.json"));
        assert!(answer.starts_with("(\n(define-fun f ((x (_ BitVec 16))"), "{answer}");
        assert!(
            crate::read(path).starts_with(&format!("; {} op", sandbox.json("r.json")["cost_after"])),
            "{name}: {answer}"
        );
    }
    assert!(sandbox.ok("bitsat synthesize $ROOT/tests/data/tasks/layers.sl").contains("(bvshl x three)"));
}

#[test]
fn a_task_with_no_answer_prints_none() {
    let sandbox = Sandbox::new();
    let task = |constraints: &str| {
        let function =
            "(synth-fun f ((x (_ BitVec 8))) (_ BitVec 8) ((S (_ BitVec 8))) ((S (_ BitVec 8) (x (bvand S S)))))";
        sandbox.write("task.sl", format!("{function} (declare-var x (_ BitVec 8)) {constraints} (check-synth)"));
        sandbox.expect(3, "bitsat synthesize task.sl").out
    };
    assert_eq!(task("(constraint (= (f x) (bvnot x)))"), "fail\n");
    assert_eq!(task("(constraint (= (f x) (ite (= x #x5a) #x00 x)))"), "fail\n");
    assert_eq!(task("(constraint (= (f #x01) #x01)) (constraint (= (f #x01) #x02))"), "infeasible\n");
}

#[test]
fn a_bad_task_or_table_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    for (text, error) in [
        ("(synth-fun f ((x Int)) Int)", "in:1:18: only `Bool`"),
        ("(synth-fun f ((x (_ BitVec 65))) Bool)", "may have 1 to 64"),
        ("(synth-fun f ((x Bool)) Bool)\n(constraint (f y))", "in:2:16: `y` is not defined"),
        ("(define-fun g () Bool g) (synth-fun f () Bool) (constraint g)", "too large"),
        ("1 2\n1 3\n", "in:2:1: an earlier row"),
        ("1 2\n3 4 5\n", "in:2:1: expected as many inputs"),
        ("0x???? 1\n", "at most 4096"),
        ("", "no row"),
    ] {
        sandbox.write("in", text);
        let run = sandbox.expect(2, "bitsat synthesize in");
        assert!(run.err.contains(error), "{run:?}");
    }
}
