//! A right edit is accepted, and each way to get it wrong is caught.

mod pieces;
mod places;

use super::{Change, Hints, Origin, Rejection, Replacement, check_edit};
use crate::ir::Constraints;
use crate::llvm::{self, Function, Value};
use crate::lower::{Condition, Member, Window};
use crate::prove::Prover;
use cranelift_entity::EntityRef;

const SOURCE: &str = "define i8 @f(i8 noundef %x, i8 noundef %y, i8 %u, ptr %p) {
entry:
  %small = icmp ult i8 %x, 16
  br i1 %small, label %then, label %done
then:
  call void @g(i8 %x)
  %o = or i8 %x, %y
  %n = and i8 %x, %y
  %a = sub i8 %o, %n
  store i8 %a, ptr %p
  %b = shl i8 %u, 1
  call void @g(i8 %b)
  br label %done
done:
  %r = phi i8 [ 0, %entry ], [ %a, %then ]
  ret i8 %r
}";
const OLD_CODE: &str = "%o = or i8 %x, %y\n  %n = and i8 %x, %y\n  %a = sub i8 %o, %n";
const NEW_CODE: &str = "%a = xor i8 %x, %y";

fn named(function: &Function, name: &str) -> Value {
    function.values.keys().find(|&value| function[value].plain_name() == name).unwrap()
}

/// A window whose last open value is its root.
fn change(function: &Function, inputs: &[&str], open: &[&str]) -> Change {
    let member = |name: &&str| Member { value: named(function, name), is_open: open.contains(name) };
    let members: Vec<Member> = inputs.iter().chain(open).map(member).collect();
    let window = Window { root: members[members.len() - 1].value, members, conditions: Vec::new() };
    Change { window, relies_on: Vec::new(), replacement: Replacement::Last }
}

struct Edit {
    text: String,
    origins: Vec<Origin>,
    changes: Vec<Change>,
    facts: Constraints,
}

/// Checks the edit of `%a` after `corrupt` has changed it.
fn check(corrupt: impl FnOnce(&Function, &mut Edit)) -> Result<(), Rejection> {
    let text = format!("{SOURCE}\ndeclare void @g(i8)");
    let module = llvm::read(&text).unwrap();
    let function = &module.functions[0];
    let mut origins = Vec::new();
    for value in function.reachable() {
        match function[value].plain_name().as_str() {
            "o" | "n" => {}
            "a" => origins.push(Origin::New { change: 0, reads: vec![Some(Value::new(0)), Some(Value::new(1))] }),
            _ => origins.push(Origin::Kept(value)),
        }
    }
    let changes = vec![change(function, &["x", "y"], &["o", "n", "a"])];
    let mut edit = Edit { text: SOURCE.replace(OLD_CODE, NEW_CODE), origins, changes, facts: Constraints::default() };
    corrupt(function, &mut edit);
    let hints = Hints::Windows { origins: edit.origins, changes: edit.changes, facts: &|_| edit.facts.clone() };
    check_edit(&module, function, &edit.text, &hints, &mut Prover::plain()).map(drop)
}

#[track_caller]
fn assert_wrong(result: Result<(), Rejection>, cause: &str) {
    assert!(
        result.as_ref().err().and_then(Rejection::fault).is_some_and(|said| said.contains(cause)),
        "{cause}: {result:?}"
    );
}

#[test]
fn the_right_edit_is_accepted() {
    check(|_, _| {}).unwrap();
}

#[test]
fn corrupted_text_is_caught() {
    let cases = [
        ("xor i8", "or i8", "does not refine"),
        ("xor i8 %x, %y", "xor i8 %x, %u", "another value than its hint"),
        ("xor i8", "udiv i8", "does not refine"),
        ("xor i8", "add nuw i8", "does not refine"),
        ("store i8 %a", "store i8 %x", "reads another value"),
        ("store i8 %a", "store volatile i8 %a", "should be unchanged"),
        ("  store i8 %a, ptr %p\n", "", "not accounted for"),
        ("shl i8", "shl nuw i8", "should be unchanged"),
        ("[ 0, %entry ]", "[ 1, %entry ]", "reads another value"),
        ("label %then, label %done", "label %done, label %then", "another block"),
        ("  br label %done\n", "", "no terminator"),
        ("ret i8 %r", "ret i8 %a", "not always defined"),
        ("ret i8 %r", "ret i8 %o", "is not defined"),
        ("define i8", "define noundef i8", "header"),
    ];
    for (right, wrong, cause) in cases {
        assert_wrong(check(|_, edit| edit.text = edit.text.replacen(right, wrong, 1)), cause);
    }
}

#[test]
fn a_lost_effect_and_code_moved_across_one_are_caught() {
    let lose_store = |_: &Function, edit: &mut Edit| {
        edit.text = edit.text.replace("  store i8 %a, ptr %p\n", "");
        edit.origins.remove(4);
    };
    assert_wrong(check(lose_store), "an effect is lost");
    let hoist = |_: &Function, edit: &mut Edit| {
        let call = "call void @g(i8 %x)";
        edit.text = edit.text.replace(&format!("{call}\n  {NEW_CODE}"), &format!("{NEW_CODE}\n  {call}"));
        edit.origins.swap(2, 3);
    };
    assert_wrong(check(hoist), "moved across");
    let skip_arm = |function: &Function, edit: &mut Edit| {
        edit.text = format!("{}br label %done\ndone:\n  ret i8 0\n}}", &SOURCE[..SOURCE.find("%small").unwrap()]);
        let (branch, last) = (Value::new(5), Value::new(function.values.len() - 1));
        edit.origins = vec![Origin::Jump(branch), Origin::Kept(last)];
        edit.changes.clear();
    };
    assert_wrong(check(skip_arm), "skips an effect");
}

#[test]
fn reading_undef_twice_is_caught() {
    let double = |function: &Function, edit: &mut Edit| {
        edit.text = edit.text.replace("shl i8 %u, 1", "add i8 %u, %u");
        edit.origins[5] = Origin::New { change: 1, reads: vec![Some(named(function, "u")); 2] };
        edit.changes.push(change(function, &["u"], &["b"]));
    };
    assert_wrong(check(double), "does not refine");
}

#[test]
fn hints_that_do_not_hold_are_not_believed() {
    let false_condition = |function: &Function, edit: &mut Edit| {
        edit.changes[0].window.conditions.push(Condition::Entered(function[named(function, "r")].block));
    };
    assert_wrong(check(false_condition), "may not hold");
    // If `%y` were zero, `or` would do.
    let false_fact = |function: &Function, edit: &mut Edit| {
        edit.text = edit.text.replace("xor i8", "or i8");
        edit.facts.zeros = 0xff;
        edit.changes[0].relies_on.push(named(function, "y"));
    };
    assert!(matches!(check(false_fact), Err(Rejection::Unproved(_))));
}

#[test]
fn one_freeze_may_not_become_two() {
    let source = "define i8 @f(i8 %x, ptr %p) {
  %f = freeze i8 %x
  %a = add i8 %f, 0
  store i8 %a, ptr %p
  ret i8 %f
}";
    let module = llvm::read(source).unwrap();
    let function = &module.functions[0];
    let [x, freeze, store, ret] = [0, 2, 4, 5].map(Value::new);
    let new = Origin::New { change: 0, reads: vec![Some(x)] };
    let origins = vec![Origin::Kept(freeze), new, Origin::Kept(store), Origin::Kept(ret)];
    let changes = vec![change(function, &["x"], &["f", "a"])];
    let hints = Hints::Windows { origins, changes, facts: &|_| Constraints::default() };
    let text = source.replace("add i8 %f, 0", "freeze i8 %x");
    assert_wrong(check_edit(&module, function, &text, &hints, &mut Prover::plain()).map(drop), "one freeze");
}
