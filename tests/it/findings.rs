//! Diagnostics, SARIF and `--confirm`.

use crate::Sandbox;
use crate::projects::COUNT;
use crate::testing::has_tools;

fn with_an_inlined_win() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("my bits.h", format!("static inline unsigned count(unsigned x) {{\n\treturn {COUNT};\n}}\n"));
    sandbox.write(
        "a.cpp",
        "#include \"my bits.h\"\nunsigned f(unsigned x) { return count(x); }\nunsigned g(unsigned y) { return count(y); }\n",
    );
    sandbox
}

#[test]
fn check_shows_equal_wins_once_with_their_source_line() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let out = with_an_inlined_win().expect(1, "bitsat optimize a.cpp --check").out;
    let lines: Vec<&str> = out.lines().collect();
    assert!(lines[0].starts_with("my bits.h:2:") && lines[0].ends_with("2 times"), "{out}");
    assert!(lines[0].contains(": warning: f(unsigned int), g(unsigned int): cost "), "{out}");
    assert_eq!(lines[1], format!("    2 |  return {COUNT};"));
    assert!(out.contains("__builtin_popcount(x & ") && out.matches("warning").count() == 1, "{out}");
}

#[test]
fn findings_are_ranked_by_their_saving_and_their_count() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sexp", "(add a 0)\n(sub (or b c) (and b c))\n(xor d 0)\n(xor e 0)\n(xor f 0)\n");
    let out = sandbox.expect(1, "bitsat optimize a.sexp --check --report r.json").out;
    let headings: Vec<&str> = out.lines().filter(|line| line.starts_with("a.sexp")).collect();
    let expected = [
        "a.sexp: warning: term3: cost 1 -> 0",
        "a.sexp: note: also: term4: cost 1 -> 0",
        "a.sexp: note: also: term5: cost 1 -> 0",
        "a.sexp: warning: term2: cost 3 -> 1",
        "a.sexp: warning: term1: cost 1 -> 0",
    ];
    assert_eq!(headings, expected);
    let findings = &sandbox.json("r.json")["findings"];
    assert_eq!(findings[1], serde_json::json!({"score": 2, "occurrences": [{"result": 1, "win": 0}]}));
}

#[test]
fn sarif_has_a_result_for_each_place_and_a_notification_for_each_failure() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = with_an_inlined_win();
    sandbox.expect(2, "bitsat optimize a.cpp missing.c --report r.sarif");
    let log = sandbox.json("r.sarif");
    assert_eq!(log["version"], "2.1.0");
    let [result] = &log["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{log}") };
    assert_eq!((&result["ruleId"], &result["occurrenceCount"]), (&"cheaper-code".into(), &2.into()));
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "my%20bits.h");
    assert_eq!(location["region"]["startLine"], 2);
    assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

/// Without an instruction for it, a population count is dearer than a sum of three bits.
const ONE_LONGER_ONE_SHORTER: &str = "\
define i32 @longer(i32 %x) {
  %a = and i32 %x, 1
  %s = lshr i32 %x, 9
  %b = and i32 %s, 1
  %t = lshr i32 %x, 31
  %c = add i32 %a, %b
  %r = add i32 %c, %t
  ret i32 %r
}
define i32 @shorter(i32 %x, i32 %y) {
  %a = or i32 %x, %y
  %b = and i32 %x, %y
  %r = sub i32 %a, %b
  ret i32 %r
}
";

#[test]
fn confirm_drops_what_llc_makes_longer() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", format!("target triple = \"riscv64\"\n{ONE_LONGER_ONE_SHORTER}"));
    assert!(sandbox.ok("bitsat optimize a.ll --target generic").contains("ctpop"));
    let run = sandbox.expect(0, "bitsat optimize a.ll --target generic --confirm --report r.json");
    let (longer, _) = ONE_LONGER_ONE_SHORTER.split_once('}').unwrap();
    assert!(run.out.contains(longer) && !run.out.contains("ctpop") && run.out.contains("xor"), "{run:?}");
    assert!(run.err.contains("llc: 1 kept, with 4 -> 2 instructions; 1 dropped as longer"), "{run:?}");
    let [longer, shorter] = &sandbox.results("r.json")[..] else { panic!("there are two") };
    assert_eq!((&longer["status"], &longer["instructions_before"]), (&"unchanged".into(), &7.into()));
    assert!(shorter["assembly_after"].as_str().unwrap().contains("xor a0"));
    assert!(
        sandbox.expect(2, "BITSAT_LLC=false bitsat optimize a.ll --confirm -o b.ll").err.contains("`false` failed")
    );
    assert!(!sandbox.path("b.ll").exists());
}
