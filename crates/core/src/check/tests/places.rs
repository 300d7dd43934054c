//! Two functions with a loop of unknown length are compared where they differ, and each wrong edit loses the proof.

use crate::check::{Memo, Side, Values, compare_in_places};
use crate::ir::Constraints;
use crate::llvm;
use crate::prove::Prover;
use cranelift_entity::SecondaryMap;

const SOURCE: &str = "define i8 @f(ptr %p, i64 %n, i8 %k) {
entry:
  %none = icmp eq i64 %n, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i8 [ 0, %entry ], [ %new, %latch ]
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at, !noundef !0
  %small = icmp ult i8 %x, 16
  br i1 %small, label %then, label %latch
then:
  %o = or i8 %x, 5
  %m = and i8 %x, 5
  %a = sub i8 %o, %m
  store i8 %a, ptr %at
  call void @g(i8 %x)
  br label %latch
latch:
  %b = phi i8 [ %a, %then ], [ %k, %loop ]
  %new = add i8 %sum, %b
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i8 [ 0, %entry ], [ %new, %latch ]
  ret i8 %r
}
declare void @g(i8)
declare void @h(i8)
!0 = !{}";

/// That every integer is even, which no proof may take on trust.
fn wrong_facts(_: &llvm::Function) -> SecondaryMap<llvm::Value, Constraints> {
    SecondaryMap::with_default(Constraints { zeros: 1, ..Constraints::default() })
}

fn is_proved(old: &str, new: &str) -> bool {
    assert!(SOURCE.contains(old), "{old}");
    let text = SOURCE.replace(old, new);
    let modules = [llvm::read(SOURCE).unwrap(), llvm::read(&text).unwrap()];
    let [source, target] = modules.each_ref().map(|module| Side { module, function: &module.functions[0] });
    let values = Values::Llvm { undef: true };
    let mut prover = Prover::plain();
    prover.allow(100_000);
    compare_in_places(source, target, values, &Memo::default(), wrong_facts, &mut prover).is_some()
}

#[test]
fn right_edits_are_proved() {
    for (old, new) in [
        ("%a = sub i8 %o, %m", "%a = xor i8 %x, 5"),
        ("%a = sub i8 %o, %m", "%a = sub nuw i8 %o, %m"),
        ("icmp ult i8 %x, 16", "icmp ule i8 %x, 15"),
        ("add i8 %sum, %b", "add i8 %b, %sum"),
        ("%new = add i8 %sum, %b", "%dead = sdiv i8 %x, 3\n  %new = add i8 %sum, %b"),
        ("%new = add i8 %sum, %b", "%same = freeze i8 %b\n  %new = add i8 %sum, %same"),
        ("%b = phi i8 [ %a, %then ], [ %k, %loop ]", "%y = xor i8 %x, 5\n  %b = select i1 %small, i8 %y, i8 %k"),
        // This holds only under the branch.
        ("call void @g(i8 %x)", "%low = and i8 %x, 15\n  call void @g(i8 %low)"),
    ] {
        assert!(is_proved(old, new), "{new}");
    }
}

#[test]
fn wrong_edits_are_not() {
    for (old, new) in [
        ("%a = sub i8 %o, %m", "%a = xor i8 %x, 4"),
        ("icmp ult i8 %x, 16", "icmp ule i8 %x, 16"),
        ("add i8 %sum, %b", "add nsw i8 %sum, %b"),
        ("call void @g(i8 %x)", "%low = and i8 %x, 7\n  call void @g(i8 %low)"),
        ("call void @g(i8 %x)", "call void @h(i8 %x)"),
        ("call void @g(i8 %x)", ""),
        ("store i8 %a, ptr %at\n  call void @g(i8 %x)", "call void @g(i8 %x)\n  store i8 %a, ptr %at"),
        ("store i8 %a, ptr %at", "store i8 %a, ptr %p"),
        ("store i8 %a, ptr %at", "store i8 %a, ptr %at, align 2"),
        ("getelementptr i8", "getelementptr inbounds i8"),
        ("label %then, label %latch", "label %latch, label %then"),
        ("%sum = phi i8 [ 0,", "%sum = phi i8 [ 1,"),
        ("[ %a, %then ], [ %k, %loop ]", "[ %a, %then ], [ %x, %loop ]"),
        ("%r = phi i8 [ 0, %entry ], [ %new,", "%r = phi i8 [ 0, %entry ], [ %sum,"),
        ("icmp ne i64 %next, %n", "icmp ne i64 %i, %n"),
        ("%new = add i8 %sum, %b", "%trap = udiv i8 1, %x\n  %new = add i8 %sum, %b"),
        (
            "%new = add i8 %sum, %b",
            "%twice = add i8 %k, %k\n  %odd = and i8 %twice, 1\n  %c = or i8 %b, %odd\n  %new = add i8 %sum, %c",
        ),
        ("call void @g(i8 %x)", "%even = and i8 %x, -2\n  call void @g(i8 %even)"),
        ("%new = add i8 %sum, %b", "%trap = sdiv i8 %x, -1\n  %new = add i8 %sum, %b"),
        ("%b = phi i8 [ %a, %then ], [ %k, %loop ]", "%y = xor i8 %x, 5\n  %b = select i1 %small, i8 %k, i8 %y"),
        ("%b = phi i8 [ %a, %then ], [ %k, %loop ]", "%b = xor i8 %x, 5"),
        ("i8 %k)", "i8 noundef %k)"),
    ] {
        assert!(!is_proved(old, new), "{new}");
    }
}
