//! Many files, threads, shards, the cache, and being stopped.

use crate::Sandbox;
use crate::testing::has_tools;

const SMALL: &str = "mkdir -p in/sub; cp $ROOT/corpus/{rotates,bit-tests,loops}.ll in; cp $ROOT/corpus/*.sexp in/sub";

#[test]
fn a_bad_file_does_not_stop_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write("in/bad.ll", "defin i8 @f()");
    let run = sandbox.expect(2, &format!("{SMALL}; bitsat optimize in -o in/out --report r.json"));
    assert!(run.err.contains("in/bad.ll:1:1") && run.err.contains("did you mean `define`?"));
    assert_eq!(sandbox.results("r.json")[0]["status"], "failed");
    // The second run must not take the first's results for inputs.
    sandbox.ok("rm in/bad.ll; bitsat optimize in -o in/out; cmp in/out/sub/counts.sexp $ROOT/corpus/counts.sexp.expected; test ! -e in/out/out");
}

#[test]
fn the_number_of_threads_changes_nothing() {
    Sandbox::new()
        .ok("for n in 1 4; do bitsat optimize $ROOT/corpus/missed.ll -j $n -o $n.ll --report $n.json --explain; done
        cmp 1.ll 4.ll; cmp 1.json 4.json");
}

#[test]
fn a_damaged_cache_entry_is_a_miss() {
    let sandbox = Sandbox::new();
    let run = "bitsat optimize in --cache cache -o";
    sandbox.ok(&format!(
        "{SMALL}; bitsat optimize in -o plain; {run} a & {run} b; wait $!; diff -r plain a; diff -r plain b"
    ));
    let times = "find cache -type f -printf '%p %T@\\n' | sort";
    let before = sandbox.ok(times);
    assert!(before.lines().count() > 15);
    assert_eq!(
        sandbox.ok(&format!("{run} warm; diff -r plain warm; {times}")),
        before,
        "a warm run solves nothing anew"
    );
    // Each entry in turn is cut short, altered, or replaced by another's.
    sandbox.ok("set -- cache/*/*; while [ $# -ge 4 ]; do truncate -s 40 $1; sed -i 's/\"root\":/&1/' $2; cp $4 $3; shift 3; done");
    sandbox.ok(&format!("{run} mended; diff -r plain mended"));
    sandbox.ok(
        "bitsat optimize in -o c --target riscv64; bitsat optimize in -o d --target riscv64 --cache cache; diff -r c d",
    );
}

#[test]
fn an_interrupted_run_leaves_no_output_and_resumes_from_its_cache() {
    let sandbox = Sandbox::new();
    let run = "bitsat optimize $ROOT/corpus/idioms.ll -j 1 --cache cache -o out/result.ll";
    for (signal, code) in [("INT", 130), ("KILL", 137)] {
        let stop = format!(
            "set -m; rm -rf cache; {run} & until ls cache/*/* >/dev/null 2>&1; do sleep 0.01; done; kill -{signal} $!; wait $!"
        );
        sandbox.expect(code, &stop);
        assert!(!sandbox.path("out").exists());
    }
    sandbox.ok(&format!("{run}; cmp out/result.ll $ROOT/corpus/idioms.ll.expected"));
}

#[test]
fn shards_under_gnu_parallel_add_up_to_one_run() {
    if !has_tools(&["parallel"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{SMALL}; rm in/sub/counts.sexp"));
    for input in ["in", "in/sub/arithmetic.sexp"] {
        sandbox.ok(&format!(
            "bitsat optimize {input} --report all.json >/dev/null
             bitsat discover {input} -o rules.json
             parallel --will-cite bitsat optimize {input} --shard {{}}/3 --report {{}}.json '>/dev/null' ::: 1 2 3
             parallel --will-cite bitsat discover {input} --shard {{}}/3 -o rules-{{}}.json ::: 1 2 3
             bitsat export rules-[123].json -o merged.json"
        ));
        let sorted = |reports: &[&str]| {
            let mut results: Vec<String> =
                reports.iter().flat_map(|report| sandbox.results(report)).map(|result| result.to_string()).collect();
            results.sort();
            results
        };
        assert_eq!(sorted(&["1.json", "2.json", "3.json"]), sorted(&["all.json"]));
        assert!(sandbox.results("1.json").len() < sandbox.results("all.json").len());
        assert_eq!(sandbox.read("merged.json"), sandbox.read("rules.json"));
        assert!(sandbox.read("rules.json").contains("lhs"));
    }
    sandbox.ok("bitsat optimize in -o whole; parallel --will-cite bitsat optimize in --shard {}/3 -o shared ::: 1 2 3; diff -r whole shared");
}
