//! Code as people paste it, on the command line and in a file.

use crate::Sandbox;
use crate::testing::has_tools;

#[test]
fn a_guarded_division_costs_what_was_written_and_stays_guarded() {
    let sandbox = Sandbox::new();
    let run = sandbox.expect(0, "bitsat optimize -e 'y ? x / y : 7' --target generic");
    assert_eq!(run.out, "y != 0 ? x / y : 7\n");
    assert!(run.err.starts_with("cost 6;"), "{run:?}");
    for form in ["ll", "sexp"] {
        sandbox.ok(&format!("bitsat optimize -e 'y ? x / y : 7' --emit {form} -o guarded.{form}"));
    }
    // Only a function that is defined at y = 0 can replace this one.
    sandbox.write("seven.sexp", "(snippet f (inputs (y i32 (range 0 0)) (x i32)) 7)");
    sandbox.ok("bitsat verify seven.sexp guarded.sexp");
    assert!(sandbox.read("guarded.ll").matches("select").count() > 1);
}

#[test]
fn decompiled_code_and_java_are_read_as_they_are() {
    let sandbox = Sandbox::new();
    sandbox.write("ida", "__int64 __fastcall sub_401000(int a1, int a2)\n{\n  return (a1 ^ a2) + 2 * (a1 & a2);\n}");
    assert_eq!(sandbox.ok("bitsat optimize -e \"$(cat ida)\""), "(i64)(a1 + a2)\n");
    sandbox.ok("bitsat verify -e 'int x, n; x << n | x >>> -n' -e 'Integer.rotateLeft(x, n)'");
    sandbox.expect(1, "bitsat verify -e 'x << (n & 31)' -e 'x << n'");
    sandbox.ok("bitsat verify -e 'x << (n & 31)' -e 'x << n' --language java");
    let run = sandbox.expect(0, "bitsat optimize -e 'x >>> 3 >>> 4'");
    assert_eq!(run.err.matches("read as Java").count(), 1, "{run:?}");
}

#[test]
fn a_bad_line_costs_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "all.txt",
        "\u{feff}# mba\r\n(x ^ y) + 2*(x & y)\r\n\r\nx + popcont(y)\r\n  (x | y) - (x & ~y) # b\r\nx == '#'\r\n",
    );
    let run = sandbox.expect(2, "bitsat optimize all.txt --report r.json");
    assert_eq!(run.out, "# mba\r\nx + y\r\n\r\nx + popcont(y)\r\n  y # b\r\nx == '#'\r\n");
    assert!(run.err.contains("all.txt:4:5: unknown function `popcont`"), "{run:?}");
    let results = sandbox.results("r.json");
    let statuses: Vec<_> = results.iter().map(|result| [&result["name"], &result["status"]]).collect();
    assert_eq!(statuses, [["line2", "improved"], ["line4", "failed"], ["line5", "improved"], ["line6", "unchanged"]]);

    assert_eq!(sandbox.ok("echo '(x + y) - y' | bitsat optimize -"), "x\n");
    sandbox.write("one.txt", "int f(int x) {\n  int y = x + 1;\n  return y - x;\n}\n");
    assert_eq!(sandbox.ok("bitsat optimize one.txt"), "1\n");
}

#[test]
fn a_line_keeps_all_but_its_value() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "/* two\n   lines */\nint r = x + 0; /* why */\nr = y ^ 0;\n");
    assert_eq!(sandbox.ok("bitsat optimize a.txt"), "/* two\n   lines */\nint r = x; /* why */\nr = y;\n");
    assert!(sandbox.expect(1, "bitsat optimize a.txt --check").out.starts_with("a.txt:3:1: warning"));
}

#[test]
fn lines_that_belong_together_are_one_expression() {
    let sandbox = Sandbox::new();
    for text in ["t = x ^ y;\nt ^= y;\nt\n", "#define M 0\nx | M\n", "int f(int x)\n{\n  return x + 0;\n}\n"] {
        sandbox.write("a.txt", text);
        assert_eq!(sandbox.ok("bitsat optimize a.txt; bitsat optimize - -o - < a.txt"), "x\nx\n", "{text}");
        assert!(sandbox.expect(2, "bitsat optimize a.txt -o a.txt").err.contains("would replace them all"));
        assert_eq!(sandbox.read("a.txt"), text);
    }
    sandbox.write("a.txt", "int f(int x)\n{\n  int y = x + 0;\n  return foo(y);\n}\n");
    let run = sandbox.expect(2, "bitsat optimize a.txt");
    assert!(
        run.out.is_empty() && run.err.starts_with("error: a.txt:4:10: ") && run.err.lines().count() == 3,
        "{run:?}"
    );
}

#[test]
fn every_command_tells_a_format_from_its_text() {
    let sandbox = Sandbox::new();
    sandbox.write("batch", "(x +* 0)\ny + 0\n");
    sandbox.write("souper", "%0:i8 = var\n%1 = add %0, 0\ninfer %1\n");
    for command in ["optimize", "analyze", "discover"] {
        let run = sandbox.expect(2, &format!("bitsat {command} - < batch"));
        assert!(run.err.starts_with("error: <stdin>:1:5: ") && run.err.matches("error").count() == 1, "{run:?}");
        sandbox.ok(&format!("bitsat {command} - < souper"));
    }
    assert!(sandbox.expect(2, "bitsat verify batch batch").err.contains("with `-e`"));
}

#[test]
fn emitted_c_compiles_whatever_the_function_is_called() {
    if has_tools(&["clang-22"]) {
        let script =
            "bitsat optimize -e 'int va_end(int x) { return x; }' --emit c | clang-22 -Werror -fsyntax-only -xc -";
        Sandbox::new().ok(script);
    }
}

#[test]
fn an_expression_that_is_never_defined_gets_a_warning() {
    let run = Sandbox::new().expect(0, "bitsat optimize -e 'long x; x << 33 | x << 65'");
    assert!(run.err.contains("undefined for every input"), "{run:?}");
}
