//! A run changes only what it was asked to change, however it ends.

use crate::Sandbox;
use crate::projects::COUNT;
use crate::testing::has_tools;

const OPTIMIZE: &str = "bitsat optimize --effort rules $ROOT/corpus/rotates.ll";

#[test]
fn a_read_only_file_is_refused() {
    let sandbox = Sandbox::new();
    let run = sandbox.expect(2, &format!("echo old > a.ll; chmod 444 a.ll; {OPTIMIZE} -o a.ll"));
    assert!(run.err.contains("a.ll: it is read-only"), "{run:?}");
    assert_eq!(sandbox.read("a.ll"), "old\n");
}

#[test]
fn a_written_file_keeps_its_owner_and_its_mode() {
    Sandbox::new().ok(&format!(
        "touch a.ll; chmod 640 a.ll; [ $UID != 0 ] || chown 123:456 a.ll; before=$(stat -c %u:%g:%a a.ll)
        {OPTIMIZE} -o a.ll; test -s a.ll; test $before = $(stat -c %u:%g:%a a.ll)"
    ));
}

#[test]
fn a_written_file_keeps_its_links() {
    Sandbox::new().ok(&format!(
        "ln -s new.ll dangling.ll; {OPTIMIZE} -o dangling.ll; test -L dangling.ll
        for lines in 1 100000; do
            seq $lines > a.ll; ln -f a.ll hard.ll; ln -sf a.ll soft.ll
            {OPTIMIZE} -o soft.ll; test -L soft.ll; cmp hard.ll new.ll
        done"
    ));
}

#[test]
fn a_write_that_finds_no_room_loses_nothing() {
    for (lines, link) in [(1, "cp"), (1, "ln"), (100_000, "ln")] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("seq {lines} > a.ll; {link} a.ll b.ll"));
        assert!(sandbox.expect(2, &format!("ulimit -f 1; {OPTIMIZE} -o a.ll")).err.contains("cannot write a.ll"));
        assert_eq!(sandbox.ok(&format!("seq {lines} | cmp - a.ll; ls -A")), "a.ll\nb.ll\n");
    }
}

/// A compiler that never ends, and whose child keeps making a folder in the scratch folder.
const ENDLESS_COMPILER: &str = r#"#!/bin/bash
scratch=$(echo "$TMPDIR"/bitsat-*)
for _ in $(seq 500); do mkdir -p "$scratch/busy"; touch started; sleep 0.02; done &
wait
"#;

#[test]
fn an_interrupt_leaves_no_folder_and_no_compiler() {
    for command in ["optimize a.c", "cc -O2 -c a.c"] {
        for (signal, code) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
            let sandbox = Sandbox::new();
            sandbox.write("compiler", ENDLESS_COMPILER);
            let script = format!(
                "chmod +x compiler; touch a.c; mkdir tmp
                TMPDIR=$PWD/tmp BITSAT_CLANG=./compiler env --default-signal bitsat {command} &
                until [ -e started ] || ! kill -0 $!; do sleep 0.01; done; kill -{signal} $!; wait $!"
            );
            sandbox.expect(code, &script);
            assert_eq!(sandbox.ok("sleep 0.2; ls -A tmp"), "", "{command}, {signal}");
        }
    }
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    Sandbox::new().ok("mkfifo a.sexp; nohup bitsat optimize a.sexp &
        exec 3> a.sexp; kill -HUP $!; sleep 0.2; echo '(xor a a)' >&3; exec 3>&-; wait $!");
}

#[test]
fn reading_a_database_writes_none_of_the_builds_files() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("p/a.c", format!("_Static_assert(sizeof(long) == SIZE, \"\");\nint f(int x) {{ return {COUNT}; }}"));
    sandbox.write("p/outer.rsp", "x86_64-w64-mingw32-gcc -ftime-trace=t.json -Wp,-MD,a.d @inner.rsp");
    sandbox.write("p/inner.rsp", "-DSIZE=4 -MJ a.json -save-stats --serialize-diagnostics a.dia -c -o a.o");
    sandbox.write("p/compile_commands.json", r#"[{"directory": ".", "file": "a.c", "command": "env @outer.rsp a.c"}]"#);
    let before = sandbox.ok("ls -A p");
    sandbox.expect(1, "bitsat optimize -p p --check");
    assert_eq!(sandbox.ok("ls -A p"), before);
    assert!(sandbox.expect(2, "rm p/inner.rsp; bitsat optimize -p p --check").err.contains("response file"));
}

#[test]
fn a_header_is_found_whatever_its_name() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a #$:'b/h.h", format!("int f(int x) {{ return {COUNT}; }}"));
    sandbox.write("a.c", "#include <h.h>");
    sandbox.expect(1, "bitsat optimize a.c --check -- -I a\\ *");
}

#[test]
fn a_cargo_package_is_left_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("p/Cargo.toml", "[package]\nname = \"p\"\nversion = \"1.0.0\"\nedition = \"2021\"\n");
    sandbox.write("p/src/lib.rs", format!("pub fn f(x: u32) -> u32 {{ {COUNT} }}"));
    let optimize = "env -u CARGO_TARGET_DIR XDG_CACHE_HOME=$PWD/cache bitsat optimize p/Cargo.toml --check";
    let snapshot = "find p -printf '%p %T@\n' | sort";
    // The lock file is missing, then current, then stale.
    for change in [":", "cd p; cargo generate-lockfile", "sed -i s/1.0.0/2.0.0/ p/Cargo.toml"] {
        let before = sandbox.ok(&format!("({change}); {snapshot}"));
        let run = sandbox.expect(1, optimize);
        assert!(run.out.starts_with("p/src/lib.rs:1"), "{run:?}");
        assert_eq!(sandbox.ok(snapshot), before, "{change}");
    }
    sandbox.expect(1, "XDG_CACHE_HOME=$PWD/cache CARGO_TARGET_DIR=$PWD/chosen bitsat optimize p/Cargo.toml --check");
    assert!(sandbox.path("chosen/release").is_dir());
}
