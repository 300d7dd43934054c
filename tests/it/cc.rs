//! `bitsat cc`, in place of the C compiler.

use crate::Sandbox;
use crate::projects::COUNT;
use crate::testing::has_tools;

const SETUP: &str = "export XDG_CACHE_HOME=$PWD/cache BITSAT_CLANG=clang-22 BITSAT_FLAGS='--target generic'";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("count.h", "unsigned count(unsigned x);\n");
    sandbox.write("count.c", format!("#include \"count.h\"\nunsigned count(unsigned x) {{ return {COUNT}; }}\n"));
    sandbox.write("main.c", "#include \"count.h\"\nint main(void) { return count(0xed) != 4; }\n");
    sandbox
}

#[test]
fn make_builds_a_program_from_optimized_code() {
    if !has_tools(&["clang-22", "make"]) {
        return;
    }
    let sandbox = project();
    sandbox.write("Makefile", "CFLAGS = -O2 -g -std=c11 -MMD -Werror\nmain: main.o count.o\n");
    sandbox.ok(&format!("{SETUP}; make CC='bitsat cc'; ./main; ls cache/bitsat/results/*/*"));
    assert_eq!(sandbox.read("count.d"), "count.o: count.c count.h\n");
    sandbox.ok("clang-22 -O2 -g -std=c11 -c count.c -o plain.o; ! cmp count.o plain.o");
    assert!(sandbox.ok(&format!("{SETUP}; bitsat cc -O2 -S -emit-llvm count.c -o -")).contains("ctpop"));
    sandbox.ok(&format!("{SETUP}; bitsat cc -O2 main.c count.c -o at-once; ./at-once"));
}

#[test]
fn cmake_takes_it_for_clang() {
    if !has_tools(&["clang-22", "cmake", "make"]) {
        return;
    }
    let sandbox = project();
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_executable(main main.c count.c)\n",
    );
    sandbox.ok(&format!(
        "{SETUP}; CC='bitsat cc' cmake -B build -DCMAKE_BUILD_TYPE=Release; cmake --build build; build/main
         ls cache/bitsat/results/*/*"
    ));
}

#[test]
fn all_else_is_as_clang_has_it() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = project();
    sandbox.write("warns.c", "int f(int x) { int unused; return x; }\n");
    sandbox.write("bad.c", "int f(void) { return undeclared; }\n");
    for arguments in [
        "--version",
        "-O2 -E count.c",
        "-O2 -MM count.c",
        "-S count.c -o -",
        "-O2 -Wall -c warns.c -lm",
        "-O2 -g -S warns.c -o -",
        "-O2 -c bad.c",
        "-O2 -c missing.c",
        "-O2 -S -x c - -o - < warns.c",
    ] {
        let ours = sandbox.run(&format!("{SETUP}; bitsat cc {arguments}"));
        let theirs = sandbox.run(&format!("clang-22 {arguments}"));
        assert_eq!((ours.code, ours.out, ours.err), (theirs.code, theirs.out, theirs.err), "{arguments}");
    }
    assert!(sandbox.expect(1, &format!("{SETUP}; bitsat cc -O2 main.c")).err.contains("undefined"));
}

#[test]
fn if_bitsat_fails_the_file_is_compiled_without_it() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = project();
    let run = sandbox.expect(0, &format!("{SETUP}; BITSAT_FLAGS='--rules missing.rules' bitsat cc -O2 -c count.c"));
    assert!(run.err.contains("count.c is compiled without bitsat") && run.err.contains("missing.rules"), "{run:?}");
    sandbox.ok("clang-22 -O2 -c count.c -o plain.o; cmp count.o plain.o");
}
