//! Source files, headers, compilation databases and Cargo packages as input.

use crate::Sandbox;
use crate::testing::has_tools;

/// A population count that no compiler knows, in both C and Rust.
pub const COUNT: &str = "(x & 1) + (x >> 1 & 1) + (x >> 2 & 1) + (x >> 3 & 1) + (x >> 4 & 1) + (x >> 5 & 1)";

impl Sandbox {
    /// The names of the functions in `r.json` that have this status, sorted.
    fn functions(&self, status: &str) -> Vec<String> {
        let results = self.results("r.json");
        let names = results.iter().filter(|result| result["status"] == status);
        let names = names.map(|result| result.get("demangled").unwrap_or(&result["name"]));
        let mut names: Vec<String> = names.map(|name| name.as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }
}

#[test]
fn flags_after_two_dashes_reach_the_compiler() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("my include/word.h", "typedef unsigned word;\n");
    sandbox.write("a.c", format!("#include \"word.h\"\nword NAME(word x) {{ return {COUNT}; }}\n"));
    assert!(sandbox.expect(2, "bitsat optimize a.c").err.contains("'word.h' file not found"));
    sandbox.ok("bitsat optimize a.c --report r.json -- -I 'my include' -DNAME=count");
    assert_eq!(sandbox.functions("improved"), ["count"]);
    // With no input before them, the dashes only end the options.
    sandbox.ok("cp $ROOT/corpus/rotates.ll ./-a.ll; bitsat optimize --effort rules -- -a.ll");
}

#[test]
fn every_function_of_a_header_is_looked_at_but_none_of_a_system_header() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let function = |start: &str| format!("{start}(unsigned x) {{ return {COUNT}; }}\n");
    sandbox.write("system/theirs.h", function("unsigned theirs"));
    sandbox.write(
        "own/a.h",
        ["#include <theirs.h>\n".into(), function("static inline unsigned f"), function("inline unsigned g")].concat(),
    );
    sandbox.ok("bitsat optimize own -o out --report r.json -- -isystem system -std=c11; grep -c ctpop out/a.h.ll");
    assert_eq!(sandbox.functions("improved"), ["f", "g"]);
    assert_eq!(sandbox.results("r.json").len(), 2);
    sandbox.write("b.hpp", format!("namespace lib {{ {} }}", function("inline unsigned f")));
    sandbox.ok("bitsat optimize b.hpp --report r.json");
    assert_eq!(sandbox.functions("improved"), ["lib::f(unsigned int)"]);
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    for name in ["src/a.c", "src/b.c", "src/b.h"] {
        sandbox.write(name, format!("\nunsigned NAME(unsigned x) {{ return {COUNT}; }}\n"));
    }
    sandbox.write("src/bad.c", "int f(void) { return undeclared; }");
    let build = sandbox.path("build");
    let database = serde_json::json!([
        {"directory": build, "file": "../src/bad.c", "command": "cc -c ../src/bad.c"},
        {"directory": build, "file": "../src/a.c", "command": "gcc '-DNAME=from_a' -fconserve-stack -O0 -MD -o a.o -c ../src/a.c"},
        {"directory": build, "file": sandbox.path("src/b.c"), "arguments": ["cc", "-DNAME=from_b", "-c", "../src/b.c"]},
    ]);
    sandbox.write("build/compile_commands.json", database.to_string());

    let run = sandbox.expect(2, "bitsat optimize -p build --check --report r.json -o out");
    assert!(run.err.contains("undeclared identifier") && run.out.contains("src/a.c:2"), "{run:?}");
    assert_eq!(sandbox.functions("improved"), ["from_a", "from_b"]);
    assert_eq!(sandbox.ok("ls build out"), "build:\ncompile_commands.json\n\nout:\na.ll\nb.ll\n");
    sandbox.ok("bitsat optimize -p build/compile_commands.json src/b.h --report r.json");
    assert_eq!(sandbox.functions("improved"), ["from_b"]);
    assert!(sandbox.expect(2, "echo [ > bad.json; bitsat optimize -p bad.json --check").err.contains("bad.json: "));
}

#[test]
fn a_cargo_workspace_is_read_with_its_features_and_without_its_dependencies() {
    let sandbox = Sandbox::new();
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"1.2.3\"\nedition = \"2021\"\n");
    let function = |start: &str| format!("{start}(x: u32) -> u32 {{ {COUNT} }}\n");
    sandbox.write("outside/Cargo.toml", package("outside"));
    sandbox.write("outside/src/lib.rs", function("#[inline] pub fn theirs"));
    sandbox.write("w/Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"\n");
    sandbox.write(
        "w/a/Cargo.toml",
        package("a") + "[features]\nmore = []\n[dependencies]\noutside.path = \"../../outside\"\n",
    );
    sandbox.write(
        "w/a/src/lib.rs",
        "mod inner;\npub static V: (&str, fn(u32) -> u32) = (env!(\"CARGO_PKG_VERSION\"), outside::theirs);",
    );
    sandbox.write("w/a/src/inner.rs", function("#[cfg(feature = \"more\")] #[inline] fn private"));
    sandbox.write("w/b/Cargo.toml", package("b"));
    sandbox.write("w/b/src/lib.rs", function("pub fn public"));

    let optimize = "XDG_CACHE_HOME=$PWD/cache bitsat optimize w/Cargo.toml --check --report r.json";
    sandbox.expect(1, optimize);
    assert_eq!(sandbox.functions("improved"), ["b::public"]);
    let run = sandbox.expect(1, &format!("{optimize} -- --features more"));
    assert_eq!(sandbox.functions("improved"), ["a::inner::private", "b::public"]);
    assert!(run.out.starts_with("w/a/src/inner.rs:1"), "{run:?}");
    sandbox.write("w/a/src/inner.rs", "fn f() -> u8 { true }");
    assert!(sandbox.expect(2, optimize).err.contains("mismatched types"));
    assert_eq!(sandbox.functions("improved"), ["b::public"]);
}

#[test]
fn a_module_that_needs_its_package_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("Cargo.toml", "");
    sandbox.write("src/m.rs", "pub fn f() -> u32 { crate::K }");
    assert!(sandbox.expect(2, "bitsat optimize src --check").err.contains("for its package, give "));
}

#[test]
fn a_build_folder_that_is_gone_is_named() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "");
    let entry = serde_json::json!({"directory": "gone", "file": sandbox.path("a.c"), "command": "cc -c a.c"});
    sandbox.write("compile_commands.json", format!("[{entry}]"));
    assert!(sandbox.expect(2, "bitsat optimize -p . --check").err.contains("gone does not exist"));
}

#[test]
fn fix_passes_over_what_is_no_source_in_a_folder() {
    if !has_tools(&["clang-22", "llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("src/a.ll", "");
    sandbox.write("src/a.c", "int f(unsigned x) { int n = 0; for (; x; x >>= 1) n ^= x & 1; return n; }\n");
    sandbox.expect(2, "bitsat fix src/a.ll src/a.c");
    let run = sandbox.expect(0, "mkdir build; cd build; bitsat fix ../src");
    assert!(run.err.contains("outside the working folder"), "{run:?}");
}

#[test]
fn the_target_reaches_the_compiler() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "#include <stdint.h>\nint32_t is_high(char c) { return c > 127; }\n");
    assert!(sandbox.ok("bitsat optimize a.c --target x86-64").contains("ret i32 0"));
    let module = sandbox.ok("bitsat optimize a.c --target aarch64");
    assert!(module.contains("triple = \"aarch64") && !module.contains("ret i32 0"), "{module}");
    // This stands for a C library that only the host has.
    sandbox.write("b.c", "#ifdef __riscv\n#include <missing.h>\n#endif\n#include \"a.c\"\n");
    let run = sandbox.expect(0, "bitsat optimize b.c --target riscv64");
    assert!(run.err.contains("does not compile for riscv64") && !run.out.contains("ret i32 0"), "{run:?}");
}

#[test]
fn parallel_runs_of_rustc_keep_to_their_own_files() {
    Sandbox::new().ok(r#"mkdir in; for n in 1 2 3 4 5 6; do echo '#[no_mangle]' "pub fn f$n() {}" > in/m$n.rs; done
        bitsat optimize in -o out --jobs 6; for n in 1 2 3 4 5 6; do grep "@f$n(" out/m$n.ll; done"#);
}

#[test]
fn tools_work_from_any_folder_and_on_any_name() {
    let sandbox = Sandbox::new();
    sandbox.write("@a.rs", "pub fn f(x: u32) -> u32 { x ^ 1 }");
    sandbox.ok("bitsat optimize @a.rs; here=$PWD; cd /proc; bitsat optimize $here/@a.rs");
    assert!(sandbox.expect(2, "touch a.c; BITSAT_CLANG=/nope bitsat optimize a.c").err.contains("`/nope`"));
    if has_tools(&["clang-22", "opt-22"]) {
        sandbox.write("a.c", "unsigned f(unsigned x, unsigned y) { return (x | y) - (x & y); }");
        let recipe = "clang-22 -O0 -Xclang -disable-O0-optnone -S -emit-llvm a.c -o - | opt-22 -passes=mem2reg -S";
        assert!(sandbox.expect(0, &format!("{recipe} | bitsat optimize -")).err.contains("cost 3 -> 1"));
    }
}
