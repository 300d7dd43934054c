//! What the reader refuses, and what it makes of the layout and of names.

use super::{Kind, Type, read};

#[test]
fn an_ill_formed_body_is_refused_with_its_cause() {
    let cases = [
        ("%y = br label %b\nb:\nret i1 %y", "no result to name `%y`"),
        ("%y = call void @llvm.assume(i1 %x)\nret i1 %y", "no result to name `%y`"),
        ("%y = call void @llvm.dbg.value(metadata i1 %x)\nret i1 %y", "no result to name `%y`"),
        ("br label %b\nb:\nunreachable %b", "unknown instruction `%b`"),
        ("%y = xor i1 %z, %x\n%z = xor i1 %x, %x\nret i1 %y", "`%z` is not always defined"),
        ("%y = zext i1 %x to i8\nret i1 %y", "`%y` is not an i1"),
        ("br label %b\nb:\n%y = phi i1 [ %x, %b ]\nret i1 %y", "no value for `%0`"),
        ("br label %b\nb:\n%z = xor i1 %x, %x\n%y = phi i1 [ %x, %0 ]\nret i1 %y", "only phis may come before"),
        ("%x = xor i1 true, true\nret i1 %x", "`%x` is defined twice"),
        ("%2 = xor i1 %x, %x\n%1 = xor i1 %x, %x\nret i1 %1", "out of order"),
        ("%y = xor i1 %x, true", "without a terminator"),
        ("%y = xor i1 %x, true false\nret i1 %y", "unknown instruction `false`"),
        ("ret i8 0", "the function's type"),
    ];
    for (body, cause) in cases {
        let text = format!("define i1 @f(i1 %x) {{\n{body}\n}}");
        let said = read(&text).err().map(|error| error.message);
        assert!(said.as_ref().is_some_and(|said| said.contains(cause)), "{body}: {said:?}");
    }
}

#[test]
fn padding_follows_the_layout_or_else_the_triple() {
    let cases = [
        ("", Some(12)),
        ("target triple = \"x86_64-unknown-linux-gnu\"", Some(16)),
        ("target triple = \"i686-unknown-linux-gnu\"", Some(12)),
        ("target triple = \"x86_64-linux\" target datalayout = \"e-i64:16\"", Some(10)),
        ("target triple = \"unheard-of\"", None),
    ];
    for (header, size) in cases {
        let text = format!("{header}\n%pair = type {{ i8, i64 }}\n@g = global %pair zeroinitializer");
        assert_eq!(read(&text).unwrap().global("g").unwrap().size, size, "{header}");
    }
}

#[test]
fn what_has_no_model_keeps_its_type_and_its_operands() {
    let text = "%node = type { %node*, i32 (%node)* }
        define i32 @f(%node* %p, float %x) {
          %a = fptosi float %x to i32  %b = add i32 %a, u0x10, !unheard.of !{}
          %c = atomicrmw add i32* null, i32 %b seq_cst, align 4
          ret i32 %c
        }";
    let module = read(text).unwrap();
    let opaque = module.functions[0].values.values().filter(|value| matches!(value.kind, Kind::Opaque(_)));
    let found: Vec<_> = opaque.map(|value| (value.ty.clone(), value.uses().count())).collect();
    assert_eq!(found, vec![(Type::Int(32), 1); 3]);
    assert_eq!(module.version, Some(14));
}

#[test]
fn braces_after_an_attachment_may_be_a_type_a_body_or_its_node() {
    let text = "declare !dbg !7 { i8, i64 } @f()\ndeclare !kind !{i32 1} { i8 } @g()\n\
        define void @h() !dbg !7 {\nret void\n}\ndefine void @k() !kind !{i32 1} {\nret void\n}\n!7 = !{}";
    let module = read(text).unwrap();
    assert!(module.declares("f") && module.declares("g"));
    assert_eq!(module.functions.len(), 2);
}
