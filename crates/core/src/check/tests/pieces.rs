//! The same for a piece that is replaced, and for branches that are pruned.

use super::{assert_wrong, named};
use crate::check::{Cut, Hints, Piece, Rejection, check_edit};
use crate::llvm::{self, Block, Value};
use crate::prove::Prover;
use cranelift_entity::EntityRef;

const LOOP: &str = "br label %loop
loop:
  %rest = phi i8 [ %x, %before ], [ %half, %loop ]
  %ones = phi i8 [ 0, %before ], [ %more, %loop ]
  %bit = and i8 %rest, 1
  %more = add i8 %ones, %bit
  %half = lshr i8 %rest, 1
  %done = icmp eq i8 %half, 0
  br i1 %done, label %exit, label %loop
exit:
  %r = phi i8 [ 9, %entry ], [ %more, %loop ]";
const CLOSED_FORM: &str = "%n = call i8 @llvm.ctpop.i8(i8 %x)
  br label %exit
exit:
  %r = phi i8 [ 9, %entry ], [ %n, %before ]";

fn around(code: &str) -> String {
    format!(
        "define i8 @f(i8 noundef %x, i8 %y, i1 %c) {{\nentry:\n  br i1 %c, label %exit, label %before\nbefore:\n  \
        call void @g(i8 %y)\n  {code}\n  call void @g(i8 %r)\n  ret i8 %r\n}}"
    )
}

/// Checks the closed form of the loop, after one text in it has been replaced by another.
fn check_loop(from: &str, to: &str) -> Result<(), Rejection> {
    let text = format!("{}\ndeclare void @g(i8)", around(LOOP));
    let module = llvm::read(&text).unwrap();
    let function = &module.functions[0];
    let [before, body, exit] = [1, 2, 3].map(Block::new);
    let head = vec![function.blocks[before].terminator];
    let cut =
        Cut::new(function, &text, Piece { head, blocks: vec![body], exit: Some(exit), context: Vec::new() }).unwrap();
    let edited = around(CLOSED_FORM);
    assert!(edited.contains(from));
    check_edit(&module, function, &edited.replacen(from, to, 1), &Hints::Piece(&cut), &mut Prover::plain()).map(drop)
}

#[test]
fn a_closed_form_must_be_right_and_leave_the_rest_alone() {
    check_loop("%n = ", "%n = ").unwrap();
    assert_wrong(check_loop("ctpop", "bitreverse"), "does not refine");
    assert_wrong(check_loop("[ %n, %before ]", "[ %x, %before ]"), "does not refine");
    assert_wrong(check_loop("i8(i8 %x)", "i8(i8 %y)"), "not valid");
    assert_wrong(check_loop("[ 9, %entry ]", "[ 8, %entry ]"), "another value");
    assert_wrong(check_loop("@g(i8 %r)", "@g(i8 %x)"), "another value");
    assert_wrong(check_loop("  call void @g(i8 %y)\n", ""), "has changed");
    assert_wrong(check_loop("  br label %exit", "  call void @g(i8 0)\n  br label %exit"), "a call");
    assert_wrong(check_loop("  br label %exit", "  %q = udiv i8 1, %x\n  br label %exit"), "does not refine");
    assert_wrong(check_loop("label %exit, label %before", "label %before, label %exit"), "another block");
}

/// The two loads and their sum as a piece, with `between` among them. Then the check of `code` in its place.
fn check_bytes(between: &str, code: &str) -> Option<Result<(), Rejection>> {
    let function = |body: &str| format!("define i16 @f(ptr %p, ptr %other) {{\n{body}\nret i16 %r\n}}");
    let source = format!(
        "%a = load i8, ptr %p\n{between}\n%q = getelementptr i8, ptr %p, i64 1\n%b = load i8, ptr %q\n\
        %c = zext i8 %a to i16\n%d = zext i8 %b to i16\n%e = shl i16 %d, 8\n%r = or i16 %c, %e"
    );
    let text = format!("{}\ndeclare void @g()", function(&source));
    let module = llvm::read(&text).unwrap();
    let source = &module.functions[0];
    let head = ["a", "q", "b", "c", "d", "e", "r"].map(|name| named(source, name)).into();
    let cut = Cut::new(source, &text, Piece { head, ..Piece::default() })?;
    let edited = function(&format!("{between}\n{code}"));
    Some(check_edit(&module, source, &edited, &Hints::Piece(&cut), &mut Prover::plain()).map(drop))
}

#[test]
fn a_word_may_read_only_the_bytes_that_were_read_and_as_they_were() {
    const WORD: &str = "%r = load i16, ptr %p, align 1";
    check_bytes("", WORD).unwrap().unwrap();
    check_bytes("%z = load i8, ptr %other", WORD).unwrap().unwrap();
    assert!(check_bytes("store i8 0, ptr %other", WORD).is_none());
    assert!(check_bytes("call void @g()", WORD).is_none());
    assert!(check_bytes("%z = add i8 %a, 1", WORD).is_none());
    assert_wrong(check_bytes("", "%r = load i16, ptr %p, align 2").unwrap(), "does not refine");
    let too_wide = "%w = load i32, ptr %p, align 1\n%r = trunc i32 %w to i16";
    assert_wrong(check_bytes("", too_wide).unwrap(), "does not refine");
    assert_wrong(check_bytes("", &format!("{WORD}\nstore i8 0, ptr %p")).unwrap(), "does not refine");
}

#[test]
fn only_what_never_runs_may_be_pruned() {
    let text = "define i8 @f(i8 %x) {\nentry:\n  br i1 true, label %a, label %b\na:\n  call void @g()\n  br label %z\n\
        b:\n  call void @g()\n  br label %z\nz:\n  %r = phi i8 [ 1, %a ], [ %x, %b ]\n  ret i8 %r\n}\ndeclare void @g()";
    let module = llvm::read(text).unwrap();
    let check = |arm: &str, call: &str, value: &str, kept: &[usize]| {
        let edited = format!(
            "define i8 @f(i8 %x) {{\nentry:\n  br label %{arm}\n{arm}:\n{call}  br label %z\nz:\n  \
            %r = phi i8 [ {value}, %{arm} ]\n  ret i8 %r\n}}"
        );
        let kept: Vec<Value> = kept.iter().copied().map(Value::new).collect();
        check_edit(&module, &module.functions[0], &edited, &Hints::Pruned(&kept), &mut Prover::plain()).map(drop)
    };
    const CALL: &str = "  call void @g()\n";
    check("a", CALL, "1", &[0, 1, 2, 3, 6, 7]).unwrap();
    assert_wrong(check("b", CALL, "%x", &[0, 1, 4, 5, 6, 7]), "unchanged");
    assert_wrong(check("a", CALL, "%x", &[0, 1, 2, 3, 6, 7]), "unchanged");
    assert_wrong(check("a", "", "1", &[0, 1, 3, 6, 7]), "effect is lost");
}
