; Each function says in a comment what its result must have, and must not have.
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"

declare void @use(i32)
declare void @effect()
@buffer = global [8 x i8] zeroinitializer

; has: ctpop; lacks: inner
define void @count_in_a_larger_loop(ptr %words, i64 %count) {
entry:
  br label %outer
outer:
  %at = phi i64 [ 0, %entry ], [ %next, %counted ]
  %address = getelementptr i32, ptr %words, i64 %at
  %word = load i32, ptr %address
  %is_zero = icmp eq i32 %word, 0
  br i1 %is_zero, label %counted, label %inner
inner:
  %rest = phi i32 [ %word, %outer ], [ %less, %inner ]
  %ones = phi i32 [ 0, %outer ], [ %more, %inner ]
  %below = add i32 %rest, -1
  %less = and i32 %rest, %below
  %more = add i32 %ones, 1
  %is_done = icmp eq i32 %less, 0
  br i1 %is_done, label %counted, label %inner
counted:
  %total = phi i32 [ 0, %outer ], [ %more, %inner ]
  call void @use(i32 %total)
  %next = add i64 %at, 1
  %is_last = icmp eq i64 %next, %count
  br i1 %is_last, label %exit, label %outer
exit:
  ret void
}

; has: ctlz, [ 99, %other ]; lacks: %rest
define i32 @loop_into_a_shared_phi(i16 noundef %x, i1 %skip) {
entry:
  br i1 %skip, label %other, label %before
other:
  call void @effect()
  br label %exit
before:
  call void @effect()
  br label %loop
loop:
  %rest = phi i16 [ %x, %before ], [ %half, %loop ]
  %log = phi i32 [ -1, %before ], [ %more, %loop ]
  %half = lshr i16 %rest, 1
  %more = add i32 %log, 1
  %is_done = icmp eq i16 %half, 0
  br i1 %is_done, label %exit, label %loop
exit:
  %r = phi i32 [ 99, %other ], [ %more, %loop ]
  ret i32 %r
}

; has: %rest
define i32 @loop_that_may_not_end(i32 noundef %x) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %x, %entry ], [ %half, %loop ]
  %zeros = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = lshr i32 %rest, 1
  %more = add i32 %zeros, 1
  %is_odd = trunc i32 %rest to i1
  br i1 %is_odd, label %exit, label %loop
exit:
  ret i32 %zeros
}

; has: %state
define i32 @loop_with_no_closed_form(i32 noundef %x) {
entry:
  br label %loop
loop:
  %state = phi i32 [ %x, %entry ], [ %mixed, %loop ]
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %high = lshr i32 %state, 13
  %folded = xor i32 %state, %high
  %mixed = mul i32 %folded, 1540483477
  %next = add i32 %round, 1
  %is_done = icmp eq i32 %next, 6
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %mixed
}

; has: load i16, bswap; lacks: load i8
define void @big_endian_pair_at_an_index(ptr %bytes, i64 %index) {
  %p = getelementptr i8, ptr %bytes, i64 %index
  %q = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  %second = load i8, ptr %q
  %high = zext i8 %first to i32
  %low = zext i8 %second to i32
  %placed = shl i32 %high, 8
  %word = or i32 %placed, %low
  call void @use(i32 %word)
  ret void
}

; has: load i16; lacks: load i8
define i16 @pair_in_a_global() {
  %first = load i8, ptr getelementptr (i8, ptr @buffer, i64 2)
  %second = load i8, ptr getelementptr (i8, ptr @buffer, i64 3)
  %low = zext i8 %first to i16
  %high = zext i8 %second to i16
  %placed = shl i16 %high, 8
  %word = or i16 %placed, %low
  ret i16 %word
}

; lacks: load i16
define i16 @store_between_the_bytes(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  store i8 0, ptr %other
  %second = load i8, ptr %q
  %low = zext i8 %first to i16
  %high = zext i8 %second to i16
  %placed = shl i16 %high, 8
  %word = or i16 %placed, %low
  ret i16 %word
}

; lacks: load i32
define i32 @three_bytes_are_not_four(ptr %p) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %b0 = load i8, ptr %p
  %b1 = load i8, ptr %p1
  %b2 = load i8, ptr %p2
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %w2 = zext i8 %b2 to i32
  %s1 = shl i32 %w1, 8
  %s2 = shl i32 %w2, 16
  %low = or i32 %w0, %s1
  %word = or i32 %low, %s2
  ret i32 %word
}

; has: store i32, bswap; lacks: store i8
define void @big_endian_store(ptr %p, i32 %word) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %s0 = lshr i32 %word, 24
  %s1 = lshr i32 %word, 16
  %s2 = lshr i32 %word, 8
  %b0 = trunc i32 %s0 to i8
  %b1 = trunc i32 %s1 to i8
  %b2 = trunc i32 %s2 to i8
  %b3 = trunc i32 %word to i8
  store i8 %b0, ptr %p
  store i8 %b1, ptr %p1
  store i8 %b2, ptr %p2
  store i8 %b3, ptr %p3
  ret void
}

; has: freeze <4 x i8>, bswap; lacks: store i8
define void @poison_in_one_byte_must_not_spread(ptr %p) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %b0 = load i8, ptr %p
  %b1 = load i8, ptr %p1
  %b2 = load i8, ptr %p2
  %b3 = load i8, ptr %p3
  store i8 %b3, ptr %p
  store i8 %b2, ptr %p1
  store i8 %b1, ptr %p2
  store i8 %b0, ptr %p3
  ret void
}

; has: umin, umax; lacks: xor
define { i32, i32 } @minimum_with_maximum(i32 noundef %a, i32 noundef %b) {
  %is_greater = icmp ugt i32 %a, %b
  %all = sext i1 %is_greater to i32
  %difference = xor i32 %a, %b
  %exchange = and i32 %difference, %all
  %low = xor i32 %a, %exchange
  %high = xor i32 %b, %exchange
  %first = insertvalue { i32, i32 } poison, i32 %low, 0
  %both = insertvalue { i32, i32 } %first, i32 %high, 1
  ret { i32, i32 } %both
}

; has: mul i32; lacks: urem
define void @quotient_with_remainder(i32 noundef %a, i32 noundef %b) {
  %quotient = udiv i32 %a, %b
  %remainder = urem i32 %a, %b
  call void @use(i32 %quotient)
  call void @use(i32 %remainder)
  ret void
}

; has: mul i32; lacks: srem
define void @remainder_before_its_quotient(i32 noundef %a, i32 noundef %b) {
  %remainder = srem i32 %a, %b
  %quotient = sdiv i32 %a, %b
  call void @use(i32 %quotient)
  call void @use(i32 %remainder)
  ret void
}

; has: xor <4 x i32>; lacks: sub
define <4 x i32> @lanes(<4 x i32> %x, <4 x i32> %y) {
  %either = or <4 x i32> %x, %y
  %both = and <4 x i32> %x, %y
  %r = sub <4 x i32> %either, %both
  ret <4 x i32> %r
}

; has: llvm.umin.v8i16, splat (i16 9)
define <8 x i16> @lanes_with_a_splat(<8 x i16> noundef %x) {
  %is_small = icmp ult <8 x i16> %x, <i16 9, i16 9, i16 9, i16 9, i16 9, i16 9, i16 9, i16 9>
  %r = select <8 x i1> %is_small, <8 x i16> %x, <8 x i16> splat (i16 9)
  ret <8 x i16> %r
}

; has: ctpop; lacks: reduce
define i8 @vectorized_count(i8 noundef %x) {
  %first = insertelement <8 x i8> poison, i8 %x, i32 0
  %all = shufflevector <8 x i8> %first, <8 x i8> poison, <8 x i32> zeroinitializer
  %moved = lshr <8 x i8> %all, <i8 0, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7>
  %bits = and <8 x i8> %moved, splat (i8 1)
  %r = call i8 @llvm.vector.reduce.add.v8i8(<8 x i8> %bits)
  ret i8 %r
}

; has: xor; lacks: alloca
define i32 @through_locals(i32 noundef %x, i32 noundef %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %1 = load i32, ptr %a
  %2 = load i32, ptr %b
  %3 = or i32 %1, %2
  %4 = and i32 %1, %2
  %5 = sub i32 %3, %4
  ret i32 %5
}

; has: @use(i32 7); lacks: @effect, phi, br i1
define void @constant_condition(i32 %x) {
entry:
  %doubled = shl i32 %x, 1
  %is_odd = trunc i32 %doubled to i1
  br i1 %is_odd, label %never, label %after
never:
  call void @effect()
  br label %after
after:
  %r = phi i32 [ %x, %never ], [ 7, %entry ]
  call void @use(i32 %r)
  ret void
}

; has: shufflevector
define <2 x i8> @lanes_that_differ(<2 x i8> noundef %x, ptr %p) {
entry:
  br label %loop
loop:
  %round = phi i8 [ 3, %entry ], [ %next, %loop ]
  %lanes = phi <2 x i8> [ %x, %entry ], [ %moved, %loop ]
  %moved = shufflevector <2 x i8> %lanes, <2 x i8> <i8 1, i8 2>, <2 x i32> <i32 0, i32 3>
  %next = add i8 %round, -1
  %is_done = icmp eq i8 %next, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret <2 x i8> %moved
}

; has: select, freeze; lacks: phi
define i8 @branch_that_may_be_on_undef(i8 %x, i8 %y) {
entry:
  call void @effect()
  %is_zero = icmp eq i8 %x, 0
  br i1 %is_zero, label %arm, label %join
arm:
  %frozen = freeze i8 %y
  %twice = add i8 %frozen, %frozen
  %once = sub i8 %twice, %frozen
  br label %join
join:
  %r = phi i8 [ 3, %entry ], [ %once, %arm ]
  ret i8 %r
}

; lacks: sext
define void @two_results_of_values_that_may_be_undef(i8 %x, i8 range(i8 0, 2) %y, ptr %p) {
  %both = and i8 %y, %x
  %is_greater = icmp sgt i8 %both, %y
  %difference = xor i8 %both, %y
  %all = sext i1 %is_greater to i8
  %exchange = and i8 %difference, %all
  %low = xor i8 %both, %exchange
  %unused = xor i8 %y, %exchange
  store i8 %low, ptr %p
  ret void
}
