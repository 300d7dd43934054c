//! Files as people save them, and input that is bad or too large.

use crate::{Sandbox, own, read};

#[test]
fn line_endings_marks_tabs_and_comments_change_nothing() {
    let sandbox = Sandbox::new();
    let readers = [
        ("corpus/rotates.ll", "optimize -o out"),
        ("corpus/loops.ll", "optimize -o out"),
        ("corpus/counts.sexp", "optimize -o out"),
        ("rules/rotates.rules", "prove"),
    ];
    for (file, command) in readers {
        let (clean, name) = (read(own(file)), file.rsplit('/').next().unwrap());
        let results = |text: &str| {
            sandbox.write(name, text);
            sandbox.ok(&format!("bitsat {command} {name} --report r.json"));
            sandbox.results("r.json")
        };
        let expected = results(&clean);
        let saved = format!("\u{feff}; größe\n{}", clean.replace("  ", "\t").replace('\n', " ; (é\r\n"));
        assert_eq!(results(saved.trim_end()), expected, "{file}");
        if command != "prove" {
            let output = sandbox.read("out");
            assert_eq!(
                output.matches('\n').count(),
                output.matches("\r\n").count() + 1,
                "{file} keeps its line endings"
            );
        }
    }
}

#[test]
fn names_need_not_be_ascii() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("bitsat optimize -e '(größe | 値) - (größe & 値)'"), "größe ^ 値\n");
    assert_eq!(sandbox.ok("bitsat optimize -e '(sub (or größe 値) (and größe 値))'"), "(xor größe 値)\n");
    sandbox.write("é.ll", "define i8 @\"größe\"(i8 %\"値\") {\n  %\"é\" = add i8 %\"値\", 0\n  ret i8 %\"é\"\n}\n");
    assert_eq!(sandbox.ok("bitsat optimize é.ll"), "define i8 @\"größe\"(i8 %\"値\") {\n  ret i8 %\"値\"\n}\n");
}

#[test]
fn an_error_names_the_file_the_place_and_the_cause() {
    let sandbox = Sandbox::new();
    let deep = |open: &str, close: &str| open.repeat(100_000) + "x" + &close.repeat(100_000);
    let cases: [(&str, Vec<u8>, &str); 7] = [
        ("a.ll", "define i8 @f(i8 %x) {\n  ret i8 %y\n}\n".into(), "a.ll:2:10: "),
        ("b.ll", "define i8 @f(i8 %x) {\n  %y = add i8 %x,".into(), "b.ll:1:"),
        ("c.ll", b"; ok\n\xff\xfe".into(), "c.ll:2: this is not UTF-8"),
        ("d.sexp", "(add x\n  (zext i129 y))".into(), "d.sexp:2:"),
        ("e.sexp", deep("(not ", ")").into(), "nested more than 256 deep"),
        ("f.ll", format!("@g = global {}", deep("[", "]")).into(), "nested more than 256 deep"),
        ("g.sexp", "(add (i8 x) 256)".into(), "g.sexp:1:13: this number does not fit in i8"),
    ];
    for (name, bytes, message) in cases {
        sandbox.write(name, bytes);
        let run = sandbox.expect(2, &format!("bitsat optimize {name} -o out"));
        assert!(run.err.contains(message) && !sandbox.path("out").exists(), "{name}: {run:?}");
    }
    assert!(
        sandbox
            .expect(2, &format!("bitsat optimize -e '{}x'", "~(".repeat(5000)))
            .err
            .contains("nested more than 256 deep")
    );
    assert!(sandbox.expect(2, "truncate -s 1G huge.ll; bitsat optimize huge.ll").err.contains("at most 512 MiB"));
    assert!(sandbox.expect(2, "bitsat optimize missing.ll").err.contains("missing.ll: "));
    assert!(
        sandbox.expect(2, "touch a.c; BITSAT_CLANG=no-such-compiler bitsat optimize a.c").err.contains("needs `clang`")
    );
}

#[test]
fn what_is_not_modelled_passes_through_with_a_reason() {
    let sandbox = Sandbox::new();
    let text = "define i256 @wide(i256 %x) {\n  %y = add i256 %x, 0\n  ret i256 %y\n}\n\ndefine float @real(float %x) {\n  ret float %x\n}";
    sandbox.write("in.ll", text);
    assert_eq!(sandbox.ok("bitsat optimize in.ll --report r.json"), text);
    assert!(
        sandbox.results("r.json").iter().all(|result| result["status"] == "skipped" && result["reason"].is_string())
    );
}
