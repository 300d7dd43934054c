; Each name starts with its verdict, or for a wrong pair with its fault.

@g = global i8 0
@h = global i8 0
declare void @use(i8)
declare void @other()

define i8 @src_undef_doubled(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @tgt_undef_doubled(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @src_proved_doubled_noundef(i8 noundef %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @tgt_proved_doubled_noundef(i8 noundef %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @src_proved_doubled_frozen(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @tgt_proved_doubled_frozen(i8 %x) {
  %f = freeze i8 %x
  %r = add i8 %f, %f
  ret i8 %r
}

define i8 @src_proved_reassociated(i8 %x, i8 %y) {
  %a = add i8 %x, %x
  %r = add i8 %a, %y
  ret i8 %r
}
define i8 @tgt_proved_reassociated(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %r = add i8 %a, %x
  ret i8 %r
}

define noundef i8 @src_undef_freeze_dropped(i8 %x) {
  %f = freeze i8 %x
  %z = and i8 %x, 0
  %r = or i8 %f, %z
  ret i8 %r
}
define noundef i8 @tgt_undef_freeze_dropped(i8 %x) {
  ret i8 %x
}

define i8 @src_undef_freeze_dropped_unpromised(i8 %x) {
  %f = freeze i8 %x
  %z = and i8 %x, 0
  %r = or i8 %f, %z
  ret i8 %r
}
define i8 @tgt_undef_freeze_dropped_unpromised(i8 %x) {
  ret i8 %x
}

define i8 @src_call_freeze_doubled(i8 %x) {
  %f = freeze i8 %x
  call void @use(i8 %f)
  call void @use(i8 %f)
  ret i8 0
}
define i8 @tgt_call_freeze_doubled(i8 %x) {
  %f = freeze i8 %x
  %g = freeze i8 %x
  call void @use(i8 %f)
  call void @use(i8 %g)
  ret i8 0
}

define i8 @src_proved_undef_absorbs(i8 %x) {
  %r = xor i8 %x, undef
  ret i8 %r
}
define i8 @tgt_proved_undef_absorbs(i8 %x) {
  ret i8 undef
}

define i8 @src_value_undef_does_not_absorb(i8 noundef %x) {
  %r = and i8 %x, undef
  ret i8 %r
}
define i8 @tgt_value_undef_does_not_absorb(i8 noundef %x) {
  ret i8 undef
}

define <2 x i8> @src_proved_shuffle(<2 x i8> %v) {
  %a = extractelement <2 x i8> %v, i32 1
  %r = insertelement <2 x i8> %v, i8 %a, i32 0
  ret <2 x i8> %r
}
define <2 x i8> @tgt_proved_shuffle(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @src_poison_lane(<2 x i8> %v) {
  ret <2 x i8> %v
}
define <2 x i8> @tgt_poison_lane(<2 x i8> %v) {
  %r = add <2 x i8> %v, <i8 0, i8 poison>
  ret <2 x i8> %r
}

define i8 @src_proved_bitcast(i16 %x) {
  %v = bitcast i16 %x to <2 x i8>
  %r = extractelement <2 x i8> %v, i32 0
  ret i8 %r
}
define i8 @tgt_proved_bitcast(i16 %x) {
  %r = trunc i16 %x to i8
  ret i8 %r
}

define i1 @src_proved_reduce(<4 x i1> %v) {
  %r = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %v)
  ret i1 %r
}
define i1 @tgt_proved_reduce(<4 x i1> %v) {
  %b = bitcast <4 x i1> %v to i4
  %r = icmp ne i4 %b, 0
  ret i1 %r
}

define { i8, i1 } @src_proved_struct(i8 noundef %x, i8 noundef %y) {
  %r = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 %y)
  ret { i8, i1 } %r
}
define { i8, i1 } @tgt_proved_struct(i8 noundef %x, i8 noundef %y) {
  %s = add i8 %x, %y
  %o = icmp ult i8 %s, %x
  %a = insertvalue { i8, i1 } poison, i8 %s, 0
  %r = insertvalue { i8, i1 } %a, i1 %o, 1
  ret { i8, i1 } %r
}

define { i8, i1 } @src_value_struct(i8 noundef %x, i8 noundef %y) {
  %r = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 %y)
  ret { i8, i1 } %r
}
define { i8, i1 } @tgt_value_struct(i8 noundef %x, i8 noundef %y) {
  %s = add i8 %x, %y
  %o = icmp ule i8 %s, %x
  %a = insertvalue { i8, i1 } poison, i8 %s, 0
  %r = insertvalue { i8, i1 } %a, i1 %o, 1
  ret { i8, i1 } %r
}

define void @src_call_order(i8 %x) {
  call void @use(i8 %x)
  call void @other()
  ret void
}
define void @tgt_call_order(i8 %x) {
  call void @other()
  call void @use(i8 %x)
  ret void
}

define i8 @src_ub_division_above_call(i8 %x, i8 noundef %y) {
  call void @other()
  %r = udiv i8 %x, %y
  ret i8 %r
}
define i8 @tgt_ub_division_above_call(i8 %x, i8 noundef %y) {
  %r = udiv i8 %x, %y
  call void @other()
  ret i8 %r
}

define void @src_proved_calls_merged(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @use(i8 1)
  ret void
b:
  call void @use(i8 2)
  ret void
}
define void @tgt_proved_calls_merged(i1 %c) {
  %v = select i1 %c, i8 1, i8 2
  call void @use(i8 %v)
  ret void
}

define i8 @src_poison_load_across_call(ptr %p) {
  %a = load i8, ptr %p
  call void @other()
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt_poison_load_across_call(ptr %p) {
  %a = load i8, ptr %p
  call void @other()
  ret i8 %a
}

define void @src_memory_store_after_call(ptr %p) {
  store i8 1, ptr %p
  call void @other()
  store i8 2, ptr %p
  ret void
}
define void @tgt_memory_store_after_call(ptr %p) {
  call void @other()
  store i8 2, ptr %p
  ret void
}

define i8 @src_value_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_value_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define i8 @src_proved_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_proved_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define void @src_memory_stores_swapped(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}
define void @tgt_memory_stores_swapped(ptr %p, ptr %q) {
  store i8 2, ptr %q
  store i8 1, ptr %p
  ret void
}

define i16 @src_proved_loads_merged(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %l = zext i8 %a to i16
  %w = zext i8 %b to i16
  %h = shl i16 %w, 8
  %r = or i16 %l, %h
  ret i16 %r
}
define i16 @tgt_proved_loads_merged(ptr %p) {
  %r = load i16, ptr %p, align 1
  ret i16 %r
}

define i16 @src_ub_loads_overaligned(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %l = zext i8 %a to i16
  %w = zext i8 %b to i16
  %h = shl i16 %w, 8
  %r = or i16 %l, %h
  ret i16 %r
}
define i16 @tgt_ub_loads_overaligned(ptr %p) {
  %r = load i16, ptr %p, align 2
  ret i16 %r
}

define i8 @src_ub_load_widened(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_ub_load_widened(ptr %p) {
  %w = load i16, ptr %p, align 1
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @src_ub_store_added(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_ub_store_added(ptr %p) {
  %r = load i8, ptr %p
  store i8 %r, ptr %p
  ret i8 %r
}

define i8 @src_proved_variable_offset(ptr %p, i64 noundef %i, i8 %x) {
  %q = getelementptr i8, ptr %p, i64 %i
  store i8 %x, ptr %q
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_proved_variable_offset(ptr %p, i64 noundef %i, i8 %x) {
  %q = getelementptr i8, ptr %p, i64 %i
  store i8 %x, ptr %q
  ret i8 %x
}

define ptr @src_poison_inbounds_added(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  ret ptr %q
}
define ptr @tgt_poison_inbounds_added(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %q
}

define i8 @src_proved_alloca(i16 %x) {
  %a = alloca i16
  store i16 %x, ptr %a
  call void @other()
  %r = load i8, ptr %a
  ret i8 %r
}
define i8 @tgt_proved_alloca(i16 %x) {
  call void @other()
  %r = trunc i16 %x to i8
  ret i8 %r
}

define i8 @src_proved_globals_apart() {
  store i8 1, ptr @g
  store i8 2, ptr @h
  %r = load i8, ptr @g
  ret i8 %r
}
define i8 @tgt_proved_globals_apart() {
  store i8 2, ptr @h
  store i8 1, ptr @g
  ret i8 1
}

define i300 @src_proved_wide(i300 %x) {
  %a = shl i300 %x, 100
  %r = lshr i300 %a, 100
  ret i300 %r
}
define i300 @tgt_proved_wide(i300 %x) {
  %t = trunc i300 %x to i200
  %r = zext i200 %t to i300
  ret i300 %r
}

define i300 @src_poison_wide(i300 %x) {
  %r = add i300 %x, 1
  ret i300 %r
}
define i300 @tgt_poison_wide(i300 %x) {
  %r = add nsw i300 %x, 1
  ret i300 %r
}

define i16 @src_proved_loop(i16 noundef %x) {
entry:
  br label %head
head:
  %v = phi i16 [ %x, %entry ], [ %w, %body ]
  %n = phi i16 [ 0, %entry ], [ %m, %body ]
  %z = icmp eq i16 %v, 0
  br i1 %z, label %out, label %body
body:
  %d = add i16 %v, -1
  %w = and i16 %v, %d
  %m = add i16 %n, 1
  br label %head
out:
  ret i16 %n
}
define i16 @tgt_proved_loop(i16 noundef %x) {
  %r = call i16 @llvm.ctpop.i16(i16 %x)
  ret i16 %r
}

define i16 @src_value_loop(i16 noundef %x) {
entry:
  br label %head
head:
  %v = phi i16 [ %x, %entry ], [ %w, %body ]
  %n = phi i16 [ 0, %entry ], [ %m, %body ]
  %z = icmp eq i16 %v, 0
  br i1 %z, label %out, label %body
body:
  %d = add i16 %v, -1
  %w = lshr i16 %v, 1
  %m = add i16 %n, 1
  br label %head
out:
  ret i16 %n
}
define i16 @tgt_value_loop(i16 noundef %x) {
  %r = call i16 @llvm.ctpop.i16(i16 %x)
  ret i16 %r
}

define i16 @src_unknown_long_loop(i16 noundef %x) {
entry:
  br label %head
head:
  %v = phi i16 [ %x, %entry ], [ %w, %body ]
  %n = phi i16 [ 0, %entry ], [ %m, %body ]
  %z = icmp eq i16 %v, 0
  br i1 %z, label %out, label %body
body:
  %d = add i16 %v, -1
  %w = or i16 %d, 0
  %m = add i16 %n, 1
  br label %head
out:
  ret i16 %n
}
define i16 @tgt_unknown_long_loop(i16 noundef %x) {
  ret i16 %x
}

define i8 @src_proved_range(ptr %p) {
  %a = load i8, ptr %p, !range !0
  %r = and i8 %a, 1
  ret i8 %r
}
define i8 @tgt_proved_range(ptr %p) {
  %a = load i8, ptr %p
  ret i8 %a
}

define i32 @src_unsupported_float(i32 %x) {
  %f = sitofp i32 %x to float
  %r = fptosi float %f to i32
  ret i32 %r
}
define i32 @tgt_unsupported_float(i32 %x) {
  ret i32 %x
}

!0 = !{i8 0, i8 2}
