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

declare ptr @find(ptr)
declare fastcc void @fast()
declare void @touch(ptr)

define ptr @dangling(i8 %x) {
  %a = alloca i8
  store i8 %x, ptr %a
  ret ptr %a
}
define i8 @src_ub_local_of_callee(i8 %x) {
  ret i8 %x
}
define i8 @tgt_ub_local_of_callee(i8 %x) {
  %a = call ptr @dangling(i8 %x)
  %r = load i8, ptr %a
  ret i8 %r
}

define i8 @get(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @src_unsupported_callee_reads(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_unsupported_callee_reads(ptr %p) {
  %r = call i8 @get(ptr %p) memory(none)
  ret i8 %r
}

define i8 @src_unsupported_callee_reads_argument(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_unsupported_callee_reads_argument(ptr %p) {
  %r = call i8 @get(ptr writeonly %p)
  ret i8 %r
}

define i8 @src_proved_callee_keeps_its_limit(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_proved_callee_keeps_its_limit(ptr %p) {
  %r = call i8 @get(ptr %p) memory(argmem: read)
  ret i8 %r
}

define void @src_unsupported_inaccessible_memory() {
  call void @other()
  ret void
}
define void @tgt_unsupported_inaccessible_memory() memory(readwrite, inaccessiblemem: none) {
  call void @other()
  ret void
}

define void @src_unsupported_inaccessible_memory_of_call() {
  call void @other() memory(inaccessiblemem: readwrite)
  ret void
}
define void @tgt_unsupported_inaccessible_memory_of_call() {
  call void @other() memory(none)
  ret void
}

define void @src_proved_inaccessible_memory_allowed() {
  call void @other() memory(none)
  ret void
}
define void @tgt_proved_inaccessible_memory_allowed() {
  call void @other() memory(inaccessiblemem: readwrite)
  ret void
}

define void @src_ub_promise_of_one_arm(i1 noundef %c) {
  br i1 %c, label %yes, label %no
yes:
  call void @other() nounwind
  ret void
no:
  call void @other()
  ret void
}
define void @tgt_ub_promise_of_one_arm(i1 noundef %c) {
  call void @other() nounwind
  ret void
}

define void @src_proved_promise_of_one_arm(i1 noundef %c) {
  br i1 %c, label %yes, label %no
yes:
  call void @other() nounwind
  ret void
no:
  call void @other()
  ret void
}
define void @tgt_proved_promise_of_one_arm(i1 noundef %c) {
  %not = xor i1 %c, true
  br i1 %not, label %no, label %yes
no:
  call void @other()
  ret void
yes:
  call void @other() nounwind
  ret void
}

define i8 @src_unknown_noalias_comes_back(ptr noalias %p) {
  %q = call ptr @find(ptr %p)
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_unknown_noalias_comes_back(ptr noalias %p) {
  %q = call ptr @find(ptr %p)
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define i8 @src_unknown_argument_comes_back(ptr %p) memory(argmem: read) {
  %q = call ptr @find(ptr %p) memory(argmem: read)
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_unknown_argument_comes_back(ptr %p) memory(argmem: read) {
  %q = call ptr @find(ptr %p) memory(argmem: read)
  ret i8 1
}

define i8 @src_ub_pointer_in_struct({ ptr } %s) {
  %p = extractvalue { ptr } %s, 0
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_ub_pointer_in_struct({ ptr } %s) memory(none) {
  %p = extractvalue { ptr } %s, 0
  %r = load i8, ptr %p
  ret i8 %r
}

define i64 @src_unsupported_address_captured(ptr %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}
define i64 @tgt_unsupported_address_captured(ptr captures(none) %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}

define i8 @src_unsupported_null_is_valid(ptr %p) null_pointer_is_valid {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_unsupported_null_is_valid(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @src_ub_noundef_on_expect(i8 %x) {
  ret i8 %x
}
define i8 @tgt_ub_noundef_on_expect(i8 %x) {
  %r = call i8 @llvm.expect.i8(i8 noundef %x, i8 0)
  ret i8 %r
}

define void @src_unsupported_convention() {
  call fastcc void @fast()
  ret void
}
define void @tgt_unsupported_convention() {
  call void @fast()
  ret void
}

define void @src_call_convention_of_pointer(ptr %f) {
  call fastcc void %f()
  ret void
}
define void @tgt_call_convention_of_pointer(ptr %f) {
  call void %f()
  ret void
}

define i8 @src_unsupported_invariant_load(ptr %p) {
  store i8 1, ptr %p, !tbaa !1
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_unsupported_invariant_load(ptr %p) {
  store i8 1, ptr %p
  %r = load i8, ptr %p, !invariant.load !{}
  ret i8 %r
}

define i8 @src_ub_tail_padding(ptr align 4 dereferenceable(5) %p) {
  %q = getelementptr i8, ptr %p, i64 4
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_ub_tail_padding(ptr align 4 dereferenceable(5) %p) {
  %s = load { i32, i8 }, ptr %p
  %r = extractvalue { i32, i8 } %s, 1
  ret i8 %r
}

define void @src_proved_aggregate_stored(ptr %p, [2 x i8] %a) {
  %first = extractvalue [2 x i8] %a, 0
  %second = extractvalue [2 x i8] %a, 1
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %first, ptr %p
  store i8 %second, ptr %q
  ret void
}
define void @tgt_proved_aggregate_stored(ptr %p, [2 x i8] %a) {
  store [2 x i8] %a, ptr %p
  ret void
}

define void @src_unsupported_copy_overlaps(i1 noundef %c) {
  ret void
}
define void @tgt_unsupported_copy_overlaps(i1 noundef %c) {
  %a = alloca [3 x i8]
  %b = alloca [3 x i8]
  %either = select i1 %c, ptr %a, ptr %b
  %from = getelementptr i8, ptr %either, i64 1
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %from, i64 2, i1 false)
  ret void
}

define void @src_unknown_pointer_in_local(ptr %p, ptr %q) {
  %a = alloca ptr
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  store ptr %p, ptr %a
  call void @touch(ptr %a)
  ret void
}
define void @tgt_unknown_pointer_in_local(ptr %p, ptr %q) {
  %a = alloca ptr
  store ptr %q, ptr %a
  call void @touch(ptr %a)
  ret void
}

declare void @variadic(...)
define void @src_call_fields_of_argument() {
  call void (...) @variadic({ i8, i8 } zeroinitializer)
  ret void
}
define void @tgt_call_fields_of_argument() {
  call void (...) @variadic({ i16, i32 } zeroinitializer)
  ret void
}

@large = constant [5000 x i8] zeroinitializer
define i8 @src_unknown_large_constant() {
  %r = load i8, ptr @large
  ret i8 %r
}
define i8 @tgt_unknown_large_constant() {
  ret i8 0
}

define i8 @src_unsupported_spare_bits(i1 %x) {
  %r = zext i1 %x to i8
  ret i8 %r
}
define i8 @tgt_unsupported_spare_bits(i1 %x) {
  %a = alloca i8
  store i1 %x, ptr %a
  %r = load i8, ptr %a
  ret i8 %r
}

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i64 @src_unknown_uninitialized_pointer() {
  ret i64 0
}
define i64 @tgt_unknown_uninitialized_pointer() {
  %a = alloca ptr
  %p = load ptr, ptr %a
  %x = ptrtoint ptr %p to i64
  %y = ptrtoint ptr %p to i64
  %r = xor i64 %x, %y
  ret i64 %r
}

define i8 @src_proved_pointer_beside_undef(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  %l = load ptr, ptr %q
  %r = load i8, ptr %l
  ret i8 %r
}
define i8 @tgt_proved_pointer_beside_undef(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  %l = load ptr, ptr %q
  %r = load i8, ptr %l
  ret i8 %r
}

define <2 x i8> @src_proved_splat_as_inserts(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}
define <2 x i8> @tgt_proved_splat_as_inserts(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %r = insertelement <2 x i8> %a, i8 %x, i32 1
  ret <2 x i8> %r
}

define <2 x i8> @src_proved_inserts_as_splat(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %r = insertelement <2 x i8> %a, i8 %x, i32 1
  ret <2 x i8> %r
}
define <2 x i8> @tgt_proved_inserts_as_splat(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define i8 @src_undef_splat_lanes_differ(i8 %x) {
  %r = and i8 %x, 0
  ret i8 %r
}
define i8 @tgt_undef_splat_lanes_differ(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  %s = call i8 @llvm.vector.reduce.xor.v2i8(<2 x i8> %r)
  ret i8 %s
}

define i8 @src_proved_lifetime(i8 %x) {
  ret i8 %x
}
define i8 @tgt_proved_lifetime(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 %x, ptr %a
  %r = load i8, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 %r
}

define i8 @src_poison_load_after_lifetime(i8 %x) {
  ret i8 %x
}
define i8 @tgt_poison_load_after_lifetime(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 %x, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %r = load i8, ptr %a
  ret i8 %r
}

define i8 @src_ub_store_before_lifetime(i8 %x) {
  ret i8 %x
}
define i8 @tgt_ub_store_before_lifetime(i8 %x) {
  %a = alloca i8
  store i8 %x, ptr %a
  %r = load i8, ptr %a
  call void @llvm.lifetime.start.p0(ptr %a)
  ret i8 %r
}

define i8 @src_value_lifetime_restarted(i8 noundef %x) {
  ret i8 %x
}
define i8 @tgt_value_lifetime_restarted(i8 noundef %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 %x, ptr %a
  call void @llvm.lifetime.start.p0(ptr %a)
  %r = load i8, ptr %a
  ret i8 %r
}

define i8 @src_poison_lifetime_ends_in_one_arm(i8 %x, i1 noundef %c) {
  ret i8 %x
}
define i8 @tgt_poison_lifetime_ends_in_one_arm(i8 %x, i1 noundef %c) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 %x, ptr %a
  br i1 %c, label %end, label %join
end:
  call void @llvm.lifetime.end.p0(ptr %a)
  br label %join
join:
  %r = load i8, ptr %a
  ret i8 %r
}

define i8 @src_proved_dead_store_before_end(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @touch(ptr %a)
  %r = load i8, ptr %a
  store i8 %x, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @other()
  ret i8 %r
}
define i8 @tgt_proved_dead_store_before_end(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @touch(ptr %a)
  %r = load i8, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @other()
  ret i8 %r
}

define i8 @src_proved_lifetime_dropped(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 %x, ptr %a
  call void @touch(ptr %a)
  %r = load i8, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @other()
  ret i8 %r
}
define i8 @tgt_proved_lifetime_dropped(i8 %x) {
  %a = alloca i8
  store i8 %x, ptr %a
  call void @touch(ptr %a)
  %r = load i8, ptr %a
  call void @other()
  ret i8 %r
}

define i8 @src_unknown_lifetime_ends_early(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @touch(ptr %a)
  call void @other()
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 %x
}
define i8 @tgt_unknown_lifetime_ends_early(i8 %x) {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @touch(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @other()
  ret i8 %x
}

define void @lends_local() {
  %a = alloca i8
  call void @touch(ptr %a)
  ret void
}

define void @src_unknown_local_ends_with_callee() {
  %a = alloca i8
  call void @touch(ptr %a)
  call void @other()
  ret void
}
define void @tgt_unknown_local_ends_with_callee() {
  call void @lends_local()
  call void @other()
  ret void
}

define void @src_unknown_freeze_for_each_byte(ptr %p) {
  %f = freeze i8 poison
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %f, ptr %p
  store i8 %f, ptr %q
  ret void
}
define void @tgt_unknown_freeze_for_each_byte(ptr %p) {
  store i16 258, ptr %p, align 1
  ret void
}

define void @src_proved_freeze_stored(ptr %p, i8 %x) {
  %f = freeze i8 %x
  %g = add i8 %f, %f
  store i8 %g, ptr %p
  ret void
}
define void @tgt_proved_freeze_stored(ptr %p, i8 %x) {
  %f = freeze i8 %x
  %g = shl i8 %f, 1
  store i8 %g, ptr %p
  ret void
}

define i8 @src_unknown_freed_despite_nofree() nofree {
  %p = call ptr @find(ptr null)
  %r = load i8, ptr %p
  call void @touch(ptr %p)
  ret i8 %r
}
define i8 @tgt_unknown_freed_despite_nofree() nofree {
  %p = call ptr @find(ptr null)
  %r = load i8, ptr %p
  call void @touch(ptr %p)
  %late = load i8, ptr %p
  ret i8 %r
}

define i8 @src_unknown_nofree_dropped(ptr %p) {
  call void @other() nofree
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_unknown_nofree_dropped(ptr %p) {
  call void @other()
  %r = load i8, ptr %p
  ret i8 %r
}

declare i8 @pass(i8)

define i8 @src_unknown_returned_dropped(i8 %x) {
  %r = call i8 @pass(i8 returned %x)
  ret i8 %r
}
define i8 @tgt_unknown_returned_dropped(i8 %x) {
  %r = call i8 @pass(i8 %x)
  ret i8 %r
}

define void @src_proved_noreturn_dropped() {
  call void @other() noreturn
  unreachable
}
define void @tgt_proved_noreturn_dropped() {
  call void @other()
  unreachable
}

define void @src_unknown_store_past_unwinding(ptr %p) {
  store i8 1, ptr %p
  call void @other() memory(none)
  ret void
}
define void @tgt_unknown_store_past_unwinding(ptr %p) {
  call void @other() memory(none)
  store i8 1, ptr %p
  ret void
}

define void @src_proved_store_past_pure_call(ptr %p) {
  store i8 1, ptr %p
  call void @other() nounwind memory(none)
  ret void
}
define void @tgt_proved_store_past_pure_call(ptr %p) {
  call void @other() nounwind memory(none)
  store i8 1, ptr %p
  ret void
}

@declared = external global i32

define i32 @src_proved_declared_global_is_there() {
  ret i32 0
}
define i32 @tgt_proved_declared_global_is_there() {
  %r = load i32, ptr @declared
  ret i32 0
}

define i32 @src_ub_past_declared_global() {
  ret i32 0
}
define i32 @tgt_ub_past_declared_global() {
  %r = load i64, ptr @declared, align 4
  ret i32 0
}

define ptr @src_proved_inbounds_is_nonnull(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %q
}
define nonnull ptr @tgt_proved_inbounds_is_nonnull(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %q
}

define ptr @src_poison_inbounds_of_no_bytes(ptr %p) {
  ret ptr %p
}
define ptr @tgt_poison_inbounds_of_no_bytes(ptr %p) {
  %q = getelementptr inbounds {}, ptr %p, i64 1
  ret ptr %q
}

@pair = constant [2 x i8] [i8 7, i8 7]

define i8 @src_ub_undef_table_index() {
  ret i8 7
}
define i8 @tgt_ub_undef_table_index() {
  %i = zext i1 undef to i64
  %p = getelementptr inbounds i8, ptr @pair, i64 %i
  %r = load i8, ptr %p
  ret i8 %r
}

define void @src_unsupported_packed_poison(ptr %p) {
  store <8 x i1> <i1 poison, i1 1, i1 1, i1 1, i1 1, i1 1, i1 1, i1 1>, ptr %p
  ret void
}
define void @tgt_unsupported_packed_poison(ptr %p) {
  store i8 0, ptr %p
  ret void
}

define void @src_proved_packed_vector(ptr %p, <8 x i1> noundef %v) {
  store <8 x i1> %v, ptr %p
  ret void
}
define void @tgt_proved_packed_vector(ptr %p, <8 x i1> noundef %v) {
  %b = bitcast <8 x i1> %v to i8
  store i8 %b, ptr %p
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define ptr @src_proved_pointer_copied(ptr %p) {
  %r = load ptr, ptr %p
  ret ptr %r
}
define ptr @tgt_proved_pointer_copied(ptr %p) {
  %a = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  %r = load ptr, ptr %a
  ret ptr %r
}

define void @src_unsupported_memset_only_reads(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_unsupported_memset_only_reads(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 1, i1 false) memory(read)
  ret void
}

define void @src_unsupported_memset_never_returns(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_unsupported_memset_never_returns(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 1, i1 false) noreturn
  ret void
}

define i8 @src_unsupported_tail_memset() {
  ret i8 1
}
define i8 @tgt_unsupported_tail_memset() {
  %p = alloca i8
  tail call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 1, i1 false)
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @src_unsupported_tail_call_reads_local(i8 %x) {
  ret i8 %x
}
define i8 @tgt_unsupported_tail_call_reads_local(i8 %x) {
  %a = alloca i8
  store i8 %x, ptr %a
  %r = tail call i8 @get(ptr %a)
  ret i8 %r
}

declare i64 @strlen(ptr)
@text = constant [3 x i8] c"ab\00"

define i64 @src_unknown_library_call_folded() {
  %r = call i64 @strlen(ptr @text)
  ret i64 %r
}
define i64 @tgt_unknown_library_call_folded() {
  ret i64 2
}

define void @src_proved_callee_chosen(i1 noundef %c) {
  %f = select i1 %c, ptr @other, ptr @other
  call void %f()
  ret void
}
define void @tgt_proved_callee_chosen(i1 noundef %c) {
  call void @other()
  ret void
}

define i8 @exchange(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @src_ub_noalias_of_another_call(ptr %p, ptr %q) {
  %a = alloca i8
  %b = alloca i8
  %unused = call i8 @exchange(ptr %a, ptr %b)
  store i8 1, ptr %p
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_ub_noalias_of_another_call(ptr %p, ptr %q) {
  %r = call i8 @exchange(ptr %p, ptr %q)
  ret i8 %r
}

define i8 @src_proved_noalias_of_callee(ptr %p, ptr %q) {
  %r = call i8 @exchange(ptr %p, ptr %q)
  ret i8 %r
}
define i8 @tgt_proved_noalias_of_callee(ptr %p, ptr %q) {
  %r = load i8, ptr %q
  store i8 1, ptr %p
  ret i8 %r
}

define i8 @src_unsupported_noalias_twice(ptr %p) {
  %a = alloca i8
  %b = alloca i8
  %unused = call i8 @exchange(ptr %a, ptr %b)
  store i8 1, ptr %p
  ret i8 1
}
define i8 @tgt_unsupported_noalias_twice(ptr %p) {
  %r = call i8 @exchange(ptr %p, ptr %p)
  ret i8 %r
}

define void @never_unwinds() nounwind {
  call void @other()
  ret void
}

define void @src_unsupported_nounwind_of_another_call() {
  call void @never_unwinds()
  call void @other()
  ret void
}
define void @tgt_unsupported_nounwind_of_another_call() {
  call void @never_unwinds()
  call void @never_unwinds()
  ret void
}

define void @src_proved_nounwind_of_callee() {
  call void @never_unwinds()
  call void @other()
  ret void
}
define void @tgt_proved_nounwind_of_callee() {
  call void @never_unwinds()
  call void @other()
  ret void
}

define void @maybe_there(ptr dereferenceable_or_null(8) %p) {
  ret void
}

define void @src_unsupported_promise_of_another_argument(ptr %p) {
  call void @maybe_there(ptr null)
  ret void
}
define void @tgt_unsupported_promise_of_another_argument(ptr %p) {
  call void @maybe_there(ptr %p)
  ret void
}

define i8 @src_unsupported_tag_moved(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !4
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt_unsupported_tag_moved(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !4
  %r = load i8, ptr %q, !tbaa !6
  ret i8 %r
}

define i8 @src_unsupported_tag_changed(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !4
  %r = load i8, ptr %q, !tbaa !4
  ret i8 %r
}
define i8 @tgt_unsupported_tag_changed(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !4
  %r = load i8, ptr %q, !tbaa !6
  ret i8 %r
}

define i8 @src_proved_tags_kept(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !4
  %r = load i8, ptr %q, !tbaa !6
  ret i8 %r
}
define i8 @tgt_proved_tags_kept(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !4
  %r = load i8, ptr %q, !tbaa !6
  ret i8 %r
}

define i8 @src_proved_tag_of_both_arms(ptr %p, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %x = load i8, ptr %p, !tbaa !4
  ret i8 %x
no:
  %y = load i8, ptr %p, !tbaa !4
  ret i8 %y
}
define i8 @tgt_proved_tag_of_both_arms(ptr %p, i1 %c) {
  %r = load i8, ptr %p, !tbaa !4
  ret i8 %r
}

define i8 @src_unsupported_tag_of_one_arm(ptr %p, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %x = load i8, ptr %p, !tbaa !4
  ret i8 %x
no:
  %y = load i8, ptr %p
  ret i8 %y
}
define i8 @tgt_unsupported_tag_of_one_arm(ptr %p, i1 %c) {
  %r = load i8, ptr %p, !tbaa !4
  ret i8 %r
}

define i8 @src_unsupported_tags_on_local(i8 %x) {
  ret i8 %x
}
define i8 @tgt_unsupported_tags_on_local(i8 %x) {
  %a = alloca i8
  store i8 %x, ptr %a, !tbaa !4
  %r = load i8, ptr %a, !tbaa !6
  ret i8 %r
}

define void @src_unsupported_tag_on_call() {
  call void @other()
  ret void
}
define void @tgt_unsupported_tag_on_call() {
  call void @other(), !noalias !8
  ret void
}

!1 = !{!2, !2, i64 0}
!2 = !{!"char", !3, i64 0}
!3 = !{!"root"}
!4 = !{!5, !5, i64 0}
!5 = !{!"one type", !2, i64 0}
!6 = !{!7, !7, i64 0}
!7 = !{!"another type", !2, i64 0}
!8 = !{!9}
!9 = distinct !{!9, !10}
!10 = distinct !{!10}

define void @src_proved_initializes(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %q
  ret void
}
define void @tgt_proved_initializes(ptr initializes((0, 2)) %p) {
  store i16 257, ptr %p, align 1
  ret void
}

define void @src_memory_initializes_wrongly(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %q
  ret void
}
define void @tgt_memory_initializes_wrongly(ptr initializes((0, 2)) %p) {
  store i16 258, ptr %p, align 1
  ret void
}

define void @src_unsupported_initializes_too_few(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_unsupported_initializes_too_few(ptr initializes((0, 2)) %p) {
  store i8 1, ptr %p
  ret void
}

define i16 @src_unsupported_initializes_after_a_read(ptr %p) {
  %r = load i16, ptr %p
  store i16 0, ptr %p
  ret i16 %r
}
define i16 @tgt_unsupported_initializes_after_a_read(ptr initializes((0, 2)) %p) {
  %r = load i16, ptr %p
  store i16 0, ptr %p
  ret i16 %r
}

define void @src_unsupported_initializes_on_one_way(ptr %p, i1 %c) {
  br i1 %c, label %write, label %done
write:
  store i16 0, ptr %p
  br label %done
done:
  ret void
}
define void @tgt_unsupported_initializes_on_one_way(ptr initializes((0, 2)) %p, i1 %c) {
  br i1 %c, label %write, label %done
write:
  store i16 0, ptr %p
  br label %done
done:
  ret void
}

define void @src_unsupported_initializes_from_itself(ptr %p) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 2, i1 false)
  ret void
}
define void @tgt_unsupported_initializes_from_itself(ptr initializes((0, 2)) %p) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 2, i1 false)
  ret void
}

declare void @look_at(ptr)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define void @src_unsupported_initializes_after_a_call(ptr %p) {
  call void @look_at(ptr %p)
  store i16 0, ptr %p
  ret void
}
define void @tgt_unsupported_initializes_after_a_call(ptr initializes((0, 2)) %p) {
  call void @look_at(ptr %p)
  store i16 0, ptr %p
  ret void
}

define i64 @src_proved_copy_beside_a_stored_pointer(ptr %p) {
  %slot = alloca ptr
  %word = alloca i64
  store ptr %p, ptr %slot
  %again = load ptr, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %word, ptr %again, i64 8, i1 false)
  %r = load i64, ptr %word
  ret i64 %r
}
define i64 @tgt_proved_copy_beside_a_stored_pointer(ptr %p) {
  %r = load i64, ptr %p, align 1
  ret i64 %r
}

define i64 @src_unsupported_copy_of_a_stored_pointer(ptr %p) {
  %slot = alloca ptr
  %word = alloca i64
  store ptr %p, ptr %slot
  %again = load ptr, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %word, ptr %slot, i64 8, i1 false)
  %r = load i64, ptr %word
  ret i64 %r
}
define i64 @tgt_unsupported_copy_of_a_stored_pointer(ptr %p) {
  %r = load i64, ptr %p, align 1
  ret i64 %r
}
