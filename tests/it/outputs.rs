//! No output destroys a file that the user still needs.

use crate::Sandbox;
use crate::testing::has_tools;

/// `ir NAME` prints a function that can be improved.
const IR: &str = r"ir() { printf 'define i32 @%s(i32 %%x) {\n  %%a = add i32 %%x, 0\n  ret i32 %%a\n}\n' $1; }";

/// Each command must be refused with its message, and must leave every file as it was.
fn assert_refused(setup: &str, commands: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    let contents = "find . -type f | sort | xargs sha256sum";
    let before = sandbox.ok(&format!("{IR}\n{setup}\n{contents}"));
    for (command, message) in commands {
        let run = sandbox.expect(2, &format!("bitsat {command}"));
        assert!(run.err.contains(message), "{command}: {run:?}");
        assert_eq!(sandbox.ok(contents), before, "{command}");
    }
}

#[test]
fn llvm_text_never_replaces_source_code_or_bitcode() {
    assert_refused(
        "echo 'int f(int x) { return x; }' | tee a.c b.c a.h e.rs > f.bc; ln -s a.c link.ll; ir f > g.ll",
        &[
            ("optimize a.c -o a.c", "a.c: LLVM text would replace the input a.c"),
            ("optimize a.c -o a.c --emit c", "would replace the input a.c"),
            ("optimize . -o . --emit c", "./a.c: C or C++ would replace the input"),
            ("optimize e.rs -o e.rs", "would replace the input e.rs"),
            ("optimize f.bc -o f.bc", "would replace the input f.bc"),
            ("optimize a.c -o link.ll", "would replace the input a.c"),
            ("optimize a.c -o missing/../a.c", "would replace the input a.c"),
            ("optimize -o [ab].c", "a.c: LLVM text would replace this file of C or C++"),
            ("optimize g.ll -o a.h", "would replace this file"),
            ("optimize - -o a.c < g.ll", "would replace this file"),
        ],
    );
}

#[test]
fn no_other_output_replaces_an_input() {
    assert_refused(
        "ir f > a.ll; ir f > m.0; echo '(default 1 1)' > my.target
         echo '(rule twice (xor (xor ?x ?y) ?y) ?x)' > r.rules; bitsat export r.rules -o r.json",
        &[
            ("optimize a.ll -o a.ll --emit c", "would replace the input a.ll"),
            ("optimize a.ll -o a.ll --check", "would replace the input a.ll"),
            ("optimize m.0 --dot m.0", "the drawing would replace the input m.0"),
            ("optimize a.ll --target my.target -o my.target", "would replace the input my.target"),
            ("optimize a.ll --rules r.json --report r.json", "the report would replace the input r.json"),
            ("optimize -e x --rules r.json -o r.json", "would replace the input r.json"),
            ("discover a.ll -o a.ll", "would replace the input a.ll"),
            ("discover a.ll --rules r.json -o r.json", "would replace the input r.json"),
            ("prove r.json --report r.json", "would replace the input r.json"),
            ("export r.rules -o r.rules", "would replace the input r.rules"),
            ("export r.json --format ll -o r.json", "would replace the input r.json"),
        ],
    );
}

#[test]
fn no_result_replaces_another_input_or_another_output() {
    assert_refused(
        "mkdir -p in/in one; ir outer > in/a.ll; ir inner > in/in/a.ll; touch one/{a.c,a.ll,a.c.ll}",
        &[
            ("optimize in -o .", "the result of in/in/a.ll would replace the input in/a.ll"),
            ("optimize in -o . --shard 1/9", "would replace the input in/a.ll"),
            ("optimize one -o one", "the result of one/a.c would replace the input one/a.c.ll"),
            ("optimize one -o out", "both the result of one/a.c and the result of one/a.c.ll would go here"),
            ("optimize in/a.ll -o out.json --report out.json", "both the report and the result of in/a.ll"),
            ("optimize in/a.ll -o out --dot ./out", "both the drawing and"),
            ("optimize in/a.ll --dot one", "this is a folder"),
        ],
    );
}

#[test]
fn an_output_that_cannot_be_right_is_refused_before_any_work() {
    assert_refused(
        "ir f > a.ll; echo '[]' > compile_commands.json; echo '[package]' > Cargo.toml",
        &[
            ("optimize a.ll -o Cargo.toml", "would replace this file of build settings"),
            ("optimize a.ll --report compile_commands.json", "would replace this file of build settings"),
            ("optimize a.ll -o b.ll --report a.ll/r.json", "a.ll is a file, and not a folder"),
            ("optimize a.ll -o b.ll --dump-smt a.ll", "the queries need a folder"),
            ("optimize -e x -o new/", "this is a folder"),
            ("discover a.ll --report r.json", "is a page"),
        ],
    );
}

#[test]
fn a_slash_makes_an_output_a_folder() {
    assert_eq!(Sandbox::new().ok(&format!("{IR}; ir f > a.ll; bitsat optimize a.ll -o out/; ls out/")), "a.ll\n");
}

#[test]
fn a_file_may_be_rewritten_in_its_own_format() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{IR}; mkdir in; ir f > in/a.ll; ir g > b; bitsat optimize in -o in; bitsat optimize b -o b"));
    assert!(!sandbox.read("in/a.ll").contains("add") && !sandbox.read("b").contains("add"));
    sandbox.ok("echo '(rule twice (xor (xor ?x ?y) ?y) ?x)' > r.rules; bitsat export r.rules -o r.json");
    sandbox.ok("cp r.json first.json; bitsat export r.json -o r.json; cmp r.json first.json");
}

#[test]
fn inputs_that_differ_only_in_their_extensions_keep_them() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ok(&format!("{IR}; ir f > m.0; ir g > m.1; bitsat optimize m.? -o c --emit c; ls c")),
        "m.0.c\nm.1.c\n"
    );
    if has_tools(&["clang-22"]) {
        assert_eq!(sandbox.ok("mkdir in; touch in/a.{C,CPP}; bitsat optimize in -o ll; ls ll"), "a.C.ll\na.CPP.ll\n");
    }
}

#[test]
fn an_open_descriptor_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::new();
    for (name, redirection) in [("/dev/stdout", ">"), ("/dev/stdout", ">>"), ("/dev/fd/3", ">"), ("link", ">")] {
        let log = sandbox.ok(&format!(
            "rm -f log; ln -sf /dev/stdout link
             {{ echo before; bitsat optimize -e 'x + 0' -o {name} 3>&1; echo after; }} {redirection} log; cat log"
        ));
        assert_eq!(log, "before\nx\nafter\n", "{name}");
    }
}

#[test]
fn a_limit_on_file_size_is_an_error_that_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let before = sandbox.ok(&format!("{IR}; for n in $(seq 300); do ir f$n; done | tee a.ll"));
    let run = sandbox.expect(2, "ulimit -f 4; bitsat optimize a.ll -o a.ll --effort rules");
    assert!(run.err.contains("cannot write a.ll"), "{run:?}");
    assert_eq!((sandbox.ok("ls -A"), sandbox.read("a.ll")), ("a.ll\n".to_owned(), before));
}
