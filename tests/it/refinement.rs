//! `verify` on undef, vectors, aggregates, calls, memory, wide integers and loops.

use crate::Sandbox;
use crate::testing::has_tools;
use fastrand::Rng;

#[test]
fn a_verdict_says_what_differs() {
    let run = Sandbox::new().expect(1, "bitsat verify $ROOT/tests/data/refinement.ll");
    for said in ["`x` is undef and is read twice", "result[1] is poison", "call 1 is not the same", "`sitofp` on line"]
    {
        assert!(run.out.contains(said), "{said} in {}", run.out);
    }
}

#[test]
fn options_limit_undef_and_loops() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "bitsat verify $ROOT/tests/data/refinement.ll --no-undef --unroll 16 --report r.json");
    let results = sandbox.results("r.json");
    let status = |name: &str| &results.iter().find(|result| result["name"] == name).unwrap()["status"];
    assert_eq!(status("tgt_undef_doubled"), "proved");
    // Its header is entered 17 times.
    assert_eq!(status("tgt_proved_loop"), "unknown");
    assert_eq!(status("tgt_value_loop"), "refuted");
}

#[test]
fn a_name_means_what_each_module_defines() {
    let large_table = "@t = constant [600 x i64] [i64 WHAT, REST]
        define i64 @f() {
          %r = load i64, ptr @t
          ret i64 %r
        }";
    let recursive_callee = "define i8 @callee(i8 noundef %n) {
          switch i8 %n, label %more [i8 0, label %done]
        done:
          ret i8 WHAT
        more:
          %less = sub i8 %n, 1
          %r = call i8 @callee(i8 %less)
          ret i8 %r
        }
        define i8 @f() {
          %r = call i8 @callee(i8 5)
          ret i8 %r
        }";
    let constant_of_callee = "@t = constant float WHAT.0
        define i8 @callee() {
          %x = load float, ptr @t
          %r = fptoui float %x to i8
          ret i8 %r
        }
        define i8 @f() {
          %r = call i8 @callee()
          ret i8 %r
        }";
    let aligned_variable = "@v = global [32 x i8] zeroinitializer, align WHAT
        define void @f() {
          store i8 0, ptr @v
          ret void
        }";
    let sandbox = Sandbox::new();
    for module in [large_table, recursive_callee, constant_of_callee, aligned_variable] {
        let module = module.replace("REST", &["i64 0"; 599].join(", "));
        sandbox.write("source.ll", module.replace("WHAT", "1"));
        for (what, expected) in [("1", "proved"), ("2", "unsupported")] {
            sandbox.write("target.ll", module.replace("WHAT", what));
            sandbox.run("bitsat verify source.ll target.ll --report r.json");
            let results = sandbox.results("r.json");
            let result = results.iter().find(|result| result["name"] == "f").unwrap();
            assert_eq!(result["status"], expected, "{result}");
        }
    }
}

#[test]
fn tags_about_aliasing_are_compared_by_their_contents() {
    let module = r#"define i8 @f(ptr %p) {
          %r = load i8, ptr %p, !tbaa !TAG
          ret i8 %r
        }
        !TAG = !{!1, !1, i64 0}
        !1 = !{!"NAME", !0, i64 0}
        !0 = !{!"root"}"#;
    let sandbox = Sandbox::new();
    sandbox.write("source.ll", module.replace("TAG", "2").replace("NAME", "flag"));
    for (tag, name, expected) in
        [("3", "flag", "proved"), ("2", "count", "unsupported"), ("2", "omnipotent char", "proved")]
    {
        sandbox.write("target.ll", module.replace("TAG", tag).replace("NAME", name));
        sandbox.run("bitsat verify source.ll target.ll --report r.json");
        assert_eq!(sandbox.results("r.json")[0]["status"], expected, "{name}");
    }
}

fn wide_constant(rng: &mut Rng, bits: u32) -> String {
    let digit = |rng: &mut Rng| char::from_digit(rng.u32(..16), 16).unwrap();
    match rng.u32(..5) {
        0 => rng.i32(-2..3).to_string(),
        1 => rng.u32(..bits + 4).to_string(),
        _ => format!("u0x{}", (0..rng.u32(1..=bits / 4)).map(|_| digit(rng)).collect::<String>()),
    }
}

/// The type of a result, and one instruction over constants that gives it.
fn constant_instruction(rng: &mut Rng) -> (String, String) {
    let bits = [144, 192, 208, 320][rng.usize(..4)];
    let ty = format!("i{bits}");
    let [a, b, c] = [0; 3].map(|_| wide_constant(rng, bits));
    let by = rng.u32(..bits + 2);
    let pick = |rng: &mut Rng, words: &'static str| rng.choice(words.split(',').collect::<Vec<_>>()).unwrap();
    let mut call =
        |names: &'static str, arguments: String| format!("call {ty} @llvm.{}.{ty}({arguments})", pick(rng, names));
    let calls = [
        call("umin,smax,uadd.sat,usub.sat,sadd.sat,ssub.sat", format!("{ty} {a}, {ty} {b}")),
        call("ctpop,bswap,bitreverse", format!("{ty} {a}")),
        call("ctlz,cttz,abs", format!("{ty} {a}, i1 false")),
        call("fshl,fshr", format!("{ty} {a}, {ty} {b}, {ty} {c}")),
    ];
    match rng.usize(..10) {
        0 | 1 => (ty.clone(), format!("{} {ty} {a}, {b}", pick(rng, "add,sub,mul,xor"))),
        2 => (ty.clone(), format!("{} {ty} {a}, {by}", pick(rng, "shl,lshr,ashr"))),
        3 => ("i1".into(), format!("icmp {} {ty} {a}, {b}", pick(rng, "eq,ult,sle,sgt"))),
        4 => ("i400".into(), format!("{} {ty} {a} to i400", pick(rng, "zext,sext"))),
        5 => (format!("<{} x i16>", bits / 16), format!("bitcast {ty} {a} to <{} x i16>", bits / 16)),
        other => (ty, calls[other - 6].clone()),
    }
}

#[test]
fn wide_integers_and_bitcasts_mean_what_llvm_folds_them_to() {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    for layout in ["e", "E"] {
        let mut text = format!("target datalayout = \"{layout}\"\n");
        for number in 0..200 {
            let (ty, instruction) = constant_instruction(&mut rng);
            text += &format!("define {ty} @f{number}() {{\n  %r = {instruction}\n  ret {ty} %r\n}}\n");
        }
        sandbox.write("in.ll", text);
        sandbox.run("opt-22 -S -passes=instsimplify in.ll -o folded.ll; bitsat verify in.ll folded.ll --report r.json");
        let results = sandbox.results("r.json");
        // An oversized shift is poison, and then anything refines it.
        assert!(
            results.iter().all(|result| result["status"] == "proved" || result["status"] == "vacuous"),
            "{results:?}"
        );
        assert!(results.iter().filter(|result| result["status"] == "proved").count() > 190);
    }
}
