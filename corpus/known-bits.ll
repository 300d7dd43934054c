; Trailing zeros make the or an add.
define i64 @or_is_add(i64 noundef %x) {
  %base = shl i64 %x, 2
  %last = or i64 %base, 3
  %r = add i64 %last, 9
  ret i64 %r
}

; The trailing zeros come from a product and a sum.
define i32 @or_is_add_after_mul(i32 noundef %x, i32 noundef %y) {
  %a = mul i32 %x, 24
  %b = and i32 %y, -8
  %base = add i32 %a, %b
  %tagged = or i32 %base, 5
  %r = sub i32 %tagged, %a
  ret i32 %r
}

; Only one trailing zero is known: this or is not an add.
define i32 @or_is_not_add(i32 noundef %x) {
  %base = shl i32 %x, 1
  %o = or i32 %base, 2
  %r = add i32 %o, 8
  ret i32 %r
}

; Leading zeros known on both sides of a join reach the next block.
define i32 @leading_zeros_across_blocks(i1 noundef %c, i32 noundef %x) {
entry:
  br i1 %c, label %small, label %join
small:
  %top = lshr i32 %x, 24
  br label %join
join:
  %v = phi i32 [ %top, %small ], [ 200, %entry ]
  %r = and i32 %v, 255
  ret i32 %r
}

; So do sign bits.
define i32 @sign_bits_across_blocks(i1 noundef %c, i32 noundef %x) {
entry:
  br i1 %c, label %small, label %join
small:
  %top = ashr i32 %x, 25
  br label %join
join:
  %v = phi i32 [ %top, %small ], [ -100, %entry ]
  %up = shl i32 %v, 24
  %r = ashr i32 %up, 24
  ret i32 %r
}

; With nneg, the two extensions are one value.
define i64 @nneg_joins_extensions(i32 noundef %x) {
  %z = zext nneg i32 %x to i64
  %s = sext i32 %x to i64
  %r = and i64 %z, %s
  ret i64 %r
}

; The flag of an arm that is not always chosen says nothing of the other arm.
define i64 @nneg_in_one_arm(i1 noundef %c, i32 noundef %x) {
  %a = zext nneg i32 %x to i64
  %b = zext i32 %x to i64
  %r = select i1 %c, i64 %a, i64 %b
  ret i64 %r
}

; A whole expression narrows to the width of its truncation.
define i16 @narrow_expression(i16 noundef %a, i16 noundef %b, i8 noundef %c) {
  %x = zext i16 %a to i64
  %y = sext i16 %b to i64
  %z = zext i8 %c to i64
  %p = mul i64 %x, %y
  %q = xor i64 %p, %z
  %s = sub i64 %q, %x
  %r = trunc i64 %s to i16
  ret i16 %r
}
