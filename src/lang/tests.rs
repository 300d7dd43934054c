//! What each writer prints is read back, or compiled, and held against the interpreter.

use super::expression::Expression;
use super::infix::{self, Type};
use super::sexp;
use super::write::{self, Language};
use crate::ir::interpret::{self, Outcome};
use crate::ir::{Dag, Input, Llvm, Node, Op, Program, Width, random};
use crate::lang::Render;
use crate::lang::llvm::ModuleWriter;
use crate::llvm;
use crate::testing::{has_tools, output_of};

/// How many times each program is run.
const RUNS: usize = 12;
const WIDTHS: [u32; 10] = [1, 3, 8, 13, 16, 32, 33, 64, 100, 128];

fn programs(seed: u64, count: usize) -> Vec<Program> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|at| random::program(&mut rng, &WIDTHS, 1 + at % 4)).collect()
}

/// Arguments for a program, each with its outcome unless a freeze chose that.
fn runs(program: &Program, count: usize) -> Vec<(Vec<u128>, Option<Outcome>)> {
    let mut rng = fastrand::Rng::with_seed(program.dag.len() as u64);
    let mut runs = Vec::new();
    for _ in 0..count {
        let arguments: Vec<u128> = program.inputs.iter().map(|input| random::value(&mut rng, input.width)).collect();
        let values: Vec<_> = arguments.iter().copied().map(Some).collect();
        let mut is_chosen = false;
        let outcome = interpret::run(program, &values, |_| {
            is_chosen = true;
            0
        });
        runs.push((arguments, if is_chosen { None } else { Some(outcome) }));
    }
    runs
}

/// `copy` has some of the program's inputs, by name.
fn assert_allows(program: &Program, copy: &Program, text: &str, allows: fn(Outcome, Outcome) -> bool) {
    for (arguments, expected) in runs(program, RUNS) {
        let Some(expected) = expected else { continue };
        let mut copied_arguments = Vec::new();
        for input in &copy.inputs {
            let number = program.inputs.iter().position(|own| own.name == input.name);
            copied_arguments.push(number.map(|number| arguments[number]));
        }
        let found = interpret::run(copy, &copied_arguments, |_| 0);
        assert!(allows(expected, found), "{expected:?}, {found:?} on {arguments:?}: {text}\n{program:?}");
    }
}

#[test]
fn snippets_and_llvm_text_read_back() {
    for program in programs(1, 2000) {
        let text = sexp::write(None, &program, &[], Width::I32);
        assert_allows(&program, &sexp::read(&text, Width::I32).expect(&text)[0].program, &text, Outcome::allows);
        let mut module = ModuleWriter::default();
        module.function("a \"name\"", &program, &[]);
        let text = module.finish();
        let read = llvm::read(&text).unwrap();
        assert_allows(
            &program,
            &crate::lower::whole(&read, &read.functions[0]).expect(&text).program,
            &text,
            Outcome::allows,
        );
    }
}

#[test]
fn infix_text_reads_back() {
    for (at, program) in programs(2, 12_000).into_iter().enumerate() {
        let default = Width::of([32, 32, 64, 8, 13][at % 5]);
        let of = |(place, input): (usize, &Input)| Type { width: input.width, is_signed: at >> (place + 2) & 1 == 1 };
        let types: Vec<Type> = program.inputs.iter().enumerate().map(of).collect();
        let known: Vec<_> = program.inputs.iter().map(|input| input.name.clone()).zip(types.iter().copied()).collect();
        let text = infix::write(&program, &types, default);
        let copy = infix::read(&text, default.into(), &infix::Context { inputs: known, is_closed: false })
            .expect(&text)
            .snippet
            .program;
        // What is poison in LLVM, such as an oversized shift, is undefined in C.
        let allows = |expected: Outcome, found| expected == Outcome::Poison || expected.allows(found);
        assert_allows(&program, &copy, &format!("{text} at {default} with {types:?}"), allows);
    }
}

#[test]
fn an_error_points_at_its_place_and_offers_a_name() {
    let error = |text: &str| Expression::read(text, Width::I32).err().expect(text).render("e", text);
    assert_eq!(
        error("x +\n  popcont(y)"),
        "e:2:3: unknown function `popcont`; did you mean `popcount`?\n2 |   popcont(y)\n  |   ^^^^^^^"
    );
    assert!(error("(lshrr x 1)").contains("did you mean `lshr`?"));
    assert!(error("int f(int count) { return cout; }").contains("did you mean `count`?"));
    assert!(error("(add (i8 x) (i16 y))").contains("are mixed here"));
    assert!(error("(x + 1").contains("expected `)`"));
}

/// One operator over inputs of a width, if it exists there. The inputs have names that a writer must change.
fn single_operation(op: Op, from: Width) -> Option<Program> {
    let to = [Width::of(40), Width::BOOL, from].into_iter().find(|&to| op.accepts(from, to))?;
    let mut dag = Dag::default();
    let mut inputs = Vec::new();
    let mut operands = Vec::new();
    for (number, name) in ["int", "fn", "9 é"].into_iter().enumerate().take(op.arity()) {
        let width = if op == Op::Select && number == 0 { Width::BOOL } else { from };
        inputs.push(Input::plain(name, width));
        operands.push(dag.input(width, number));
    }
    let root = dag.add(Node::new(op, to, &operands));
    Some(Program::straight(dag, inputs, root))
}

/// Each operator alone at each width, and then random programs.
fn subjects() -> Vec<Program> {
    let mut subjects = Vec::new();
    for op in Op::pure() {
        subjects.extend(WIDTHS.into_iter().filter_map(|bits| single_operation(op, Width::of(bits))));
    }
    subjects.extend(programs(3, 400));
    subjects
}

/// Compiles the subjects with a `main` that prints each result in hexadecimal, runs that, and compares. `call` writes
/// the code that runs one function on each list of arguments, which takes the place of `CALLS` in `main`.
fn check_compiled(
    language: Language,
    compilers: &[&[&str]],
    call: impl Fn(&str, &Program, &[Vec<u128>]) -> String,
    main: &str,
) {
    let subjects = subjects();
    let names: Vec<String> = (0..subjects.len()).map(|number| format!("f{number}")).collect();
    let mut definitions = Vec::new();
    let mut calls = String::new();
    let mut expected = Vec::new();
    for (name, program) in names.iter().zip(&subjects) {
        let runs = runs(program, RUNS);
        let arguments: Vec<Vec<u128>> = runs.iter().map(|(arguments, _)| arguments.clone()).collect();
        calls += &call(name, program, &arguments);
        definitions.push((name.as_str(), Ok(program)));
        expected.extend(runs.into_iter().map(|run| (program, run)));
    }
    let text = write::functions(language, &definitions) + &main.replace("CALLS", &calls);

    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("program");
    for command in compilers {
        output_of(command[0], &[&command[1..], &["-o", binary.to_str().unwrap(), "-"]].concat(), &text);
        let printed = output_of(&binary, &[], "");
        assert_eq!(printed.lines().count(), expected.len());
        for (line, (program, (arguments, outcome))) in printed.lines().zip(&expected) {
            let found = Outcome::Value(u128::from_str_radix(line, 16).unwrap());
            assert!(
                outcome.is_none_or(|outcome| outcome.allows(found)),
                "{command:?}: {found:?}, not {outcome:?}, on {arguments:?}:\n{}",
                write::functions(language, &[("f", Ok(program))])
            );
        }
    }
}

#[test]
fn emitted_c_agrees_with_the_interpreter_and_has_no_undefined_behaviour() {
    if !has_tools(&["gcc", "clang-22"]) {
        return;
    }
    let call = |name: &str, program: &Program, runs: &[Vec<u128>]| {
        let values: String =
            runs.concat().iter().map(|value| format!("(big){}u << 64 | {}u,", value >> 64, *value as u64)).collect();
        let args: Vec<String> =
            (0..program.inputs.len()).map(|at| format!("v[i * {} + {at}]", program.inputs.len())).collect();
        format!(
            "{{ static const big v[] = {{{values}}}; for (int i = 0; i < {}; i++) show({name}({})); }}\n",
            runs.len(),
            args.join(", ")
        )
    };
    let main = "#include <stdio.h>\ntypedef unsigned __int128 big;\n\
        void show(big x) { printf(\"%lx%016lx\\n\", (unsigned long)(x >> 64), (unsigned long)x); }\nint main(void) { CALLS }";
    let compilers: [&[&str]; 2] = [
        &["gcc", "-xc", "-w", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"],
        &["clang-22", "-xc", "-w", "-fsanitize=undefined", "-fsanitize-trap=undefined"],
    ];
    check_compiled(Language::C, &compilers, call, main);
}

#[test]
fn emitted_rust_agrees_with_the_interpreter_and_never_panics() {
    let call = |name: &str, program: &Program, runs: &[Vec<u128>]| {
        let argument = |(at, input): (usize, &Input)| {
            format!("v[{at}] {}", if input.width == Width::BOOL { "== 1" } else { "as _" })
        };
        let args: Vec<String> = program.inputs.iter().enumerate().map(argument).collect();
        format!("(|v| {name}({}) as u128, {}, &{:?}),\n", args.join(", "), args.len(), runs.concat())
    };
    let main = "static ALL: &[(fn(&[u128]) -> u128, usize, &[u128])] = &[CALLS];\n\
        fn main() { for (f, n, all) in ALL { for v in all.chunks(*n) { println!(\"{:x}\", f(v)); } } }";
    if has_tools(&["rustc"]) {
        check_compiled(
            Language::Rust,
            &[&["rustc", "--edition=2021", "-Awarnings", "-Coverflow-checks=on"]],
            call,
            main,
        );
    }
}

#[test]
fn llvm_folds_constants_as_the_interpreter_does() {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let (mut module, mut expected) = (ModuleWriter::default(), Vec::new());
    // LLVM does not fold one target's intrinsics.
    for program in subjects()
        .iter()
        .filter(|program| !program.dag.nodes().iter().any(|node| node.op.is_mul24() || node.op.is_bit_instruction()))
    {
        for (arguments, outcome) in runs(program, 8) {
            let mut dag = program.dag.clone();
            let fixed = |dag: &mut Dag<Llvm>, _, node: Node| {
                if node.op == Op::Input {
                    dag.constant(node.width, arguments[node.imm as usize])
                } else {
                    dag.add(node)
                }
            };
            let root = dag.rebuild(&[program.root()], fixed)[&program.root()];
            module.function(&format!("f{}", expected.len()), &Program::straight(dag, Vec::new(), root), &[]);
            expected.push(outcome);
        }
    }
    let folded = output_of("opt-22", &["-S", "-passes=instsimplify,instcombine<no-verify-fixpoint>"], &module.finish());
    let module = llvm::read(&folded).unwrap();
    let (functions, mut compared) = (&module.functions, 0);
    for (function, outcome) in
        functions.iter().zip(expected).filter_map(|(function, outcome)| Some((function, outcome?)))
    {
        // Where LLVM finds undefined behaviour it leaves a marker that is not integer logic.
        let found = crate::lower::whole(&module, function)
            .map_or(Outcome::Ub, |whole| interpret::run(&whole.program, &[], |_| 0));
        assert!(outcome.allows(found), "{}: {outcome:?} here and {found:?} in LLVM", function.name);
        compared += usize::from(function.values.len() == 1 && outcome == found);
    }
    assert!(compared > 4000, "only {compared} were folded");
}

#[test]
fn emitted_c_takes_no_name_that_a_compiler_has() {
    if !has_tools(&["gcc", "clang-22"]) {
        return;
    }
    let program = Expression::read("u8 linux, y1; linux + y1", Width::I32).unwrap().snippet.program;
    let names = ["va_end", "strlen", "sqrtf", "main", "int", "uint8_t", "UINT8_MAX", "bitsat_pdep", "f", "f"];
    let text = write::functions(Language::C, &names.map(|name| (name, Ok(&program))));
    for compiler in ["gcc", "clang-22"] {
        output_of(compiler, &["-xc", "-Wall", "-Werror", "-fsyntax-only", "-"], &text);
    }
    assert!(text.contains("uint32_t strlen_(uint8_t linux_, uint8_t y1)"), "{text}");
}
