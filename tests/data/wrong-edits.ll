; One wrong edit for each feature of LLVM that is modelled. Double braces hold the old text and the new, and each name
; starts with the fault that the edit has.
target datalayout = "e-p:64:64-i64:64"

@byte = global i8 0
@table = constant [4 x i8] c"\01\02\04\08"
declare void @take(i8)
declare noundef i8 @give()
!0 = !{i8 0, i8 9}
!1 = !{}

; Flags.

define i8 @poison_add_nsw(i8 noundef %x, i8 noundef %y) {
  %r = add {{|nsw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_add_nuw(i8 noundef %x, i8 noundef %y) {
  %r = add {{|nuw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_sub_nsw(i8 noundef %x, i8 noundef %y) {
  %r = sub {{|nsw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_sub_nuw(i8 noundef %x, i8 noundef %y) {
  %r = sub {{|nuw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_mul_nsw(i8 noundef %x, i8 noundef %y) {
  %r = mul {{|nsw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_mul_nuw(i8 noundef %x, i8 noundef %y) {
  %r = mul {{|nuw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_shl_nsw(i8 noundef %x, i8 noundef %y) {
  %r = shl {{|nsw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_shl_nuw(i8 noundef %x, i8 noundef %y) {
  %r = shl {{|nuw }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_lshr_exact(i8 noundef %x, i8 noundef %y) {
  %r = lshr {{|exact }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_ashr_exact(i8 noundef %x, i8 noundef %y) {
  %r = ashr {{|exact }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_udiv_exact(i8 noundef %x, i8 noundef %y) {
  %r = udiv {{|exact }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_sdiv_exact(i8 noundef %x, i8 noundef %y) {
  %r = sdiv {{|exact }}i8 %x, %y
  ret i8 %r
}

define i8 @poison_or_disjoint(i8 noundef %x, i8 noundef %y) {
  %r = or {{|disjoint }}i8 %x, %y
  ret i8 %r
}

define i1 @poison_samesign(i8 noundef %x, i8 noundef %y) {
  %r = icmp {{|samesign }}ult i8 %x, %y
  ret i1 %r
}

define i16 @poison_nneg(i8 noundef %x, i8 noundef %y) {
  %r = zext {{|nneg }}i8 %x to i16
  ret i16 %r
}

define i4 @poison_trunc_nuw(i8 noundef %x, i8 noundef %y) {
  %r = trunc {{|nuw }}i8 %x to i4
  ret i4 %r
}

define i4 @poison_trunc_nsw(i8 noundef %x, i8 noundef %y) {
  %r = trunc {{|nsw }}i8 %x to i4
  ret i4 %r
}

define i8 @poison_ctlz(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.ctlz.i8(i8 %x, i1 {{false|true}})
  ret i8 %r
}

define i8 @poison_cttz(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.cttz.i8(i8 %x, i1 {{false|true}})
  ret i8 %r
}

define i8 @poison_abs(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.abs.i8(i8 %x, i1 {{false|true}})
  ret i8 %r
}

; Poison and undefined behaviour of operators.

define i8 @poison_shift(i8 noundef %x, i8 noundef %y) {
  %n = and i8 %y, {{7|15}}
  %r = shl i8 0, %n
  ret i8 %r
}

define i8 @poison_saturating_shift(i8 noundef %x, i8 noundef %y) {
  %n = and i8 %y, {{7|15}}
  %r = call i8 @llvm.ushl.sat.i8(i8 0, i8 %n)
  ret i8 %r
}

define i1 @poison_select(i1 %a, i1 %b) {
  %r = {{select i1 %a, i1 %b, i1 false|and i1 %a, %b}}
  ret i1 %r
}

define i8 @ub_zero_divisor(i8 noundef %x, i8 noundef %y) {
  %d = or i8 %y, {{1|0}}
  %q = urem i8 %x, %d
  ret i8 0
}

define i8 @ub_signed_quotient(i8 noundef %x, i8 noundef %y) {
  %q = srem i8 %x, {{1|-1}}
  ret i8 0
}

define i8 @ub_poison_divisor(i8 %x) {
  %d = or i8 {{0|%x}}, 1
  %q = udiv i8 1, %d
  ret i8 0
}

define i1 @value_overflow_bit(i8 noundef %x, i8 noundef %y) {
  %p = call { i8, i1 } @llvm.{{u|s}}mul.with.overflow.i8(i8 %x, i8 %y)
  %r = extractvalue { i8, i1 } %p, 1
  ret i1 %r
}

define i8 @value_funnel_shift(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.fsh{{l|r}}.i8(i8 %x, i8 %y, i8 3)
  ret i8 %r
}

define i2 @value_three_way(i8 noundef %x, i8 noundef %y) {
  %r = call i2 @llvm.{{u|s}}cmp.i2.i8(i8 %x, i8 %y)
  ret i2 %r
}

define i8 @value_expect(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.expect.i8(i8 {{%x|1}}, i8 1)
  ret i8 %r
}

; Control flow.

define void @ub_assume(i1 noundef %c) {
  call void @llvm.assume(i1 {{true|%c}})
  ret void
}

define i8 @ub_branch_on_poison(i1 %c) {
  br i1 {{true|%c}}, label %a, label %b
a:
  ret i8 0
b:
  ret i8 0
}

define i8 @ub_switch_on_poison(i8 %x) {
  switch i8 {{1|%x}}, label %a [ i8 1, label %b ]
a:
  ret i8 0
b:
  ret i8 0
}

define i8 @ub_unreachable(i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  {{ret i8 0|unreachable}}
b:
  ret i8 0
}

define i8 @value_switch_case(i8 noundef %x, i8 noundef %y) {
  switch i8 %x, label %a [ i8 1, label %b  i8 {{2|3}}, label %b ]
a:
  ret i8 0
b:
  ret i8 1
}

define i8 @value_phi(i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  br label %j
b:
  br label %j
j:
  %r = phi i8 [ 1, %{{a|b}} ], [ 2, %{{b|a}} ]
  ret i8 %r
}

define i8 @value_phis_at_once(i8 noundef %x, i8 noundef %y) {
entry:
  br label %l
l:
  %i = phi i8 [ 0, %entry ], [ %n, %l ]
  %a = phi i8 [ %x, %entry ], [ %b, %l ]
  %b = phi i8 [ %y, %entry ], [ %{{a|b}}, %l ]
  %n = add i8 %i, 1
  %c = icmp ult i8 %n, 3
  br i1 %c, label %l, label %e
e:
  ret i8 %a
}

define i8 @value_inner_loop(i8 noundef %x, i8 noundef %y) {
entry:
  br label %o
o:
  %i = phi i8 [ 0, %entry ], [ %i1, %t ]
  %s = phi i8 [ 0, %entry ], [ %s1, %t ]
  br label %l
l:
  %j = phi i8 [ 0, %o ], [ %j1, %l ]
  %u = phi i8 [ %s, %o ], [ %s1, %l ]
  %s1 = add i8 %u, %x
  %j1 = add i8 %j, 1
  %c = icmp {{ult|ule}} i8 %j1, 3
  br i1 %c, label %l, label %t
t:
  %i1 = add i8 %i, 1
  %d = icmp ult i8 %i1, 3
  br i1 %d, label %o, label %e
e:
  ret i8 %s1
}

; Attributes and metadata.

define i8 @ub_noundef_parameter(i8 {{|noundef }}%x) {
  ret i8 0
}

define {{|noundef}} i8 @ub_noundef_result(i8 %x) {
  ret i8 %x
}

define i8 @poison_range_parameter(i8 {{|range(i8 0, 9) }}%x) {
  ret i8 %x
}

define {{|range(i8 0, 9)}} i8 @poison_range_result(i8 noundef %x, i8 noundef %y) {
  ret i8 %x
}

define i8 @poison_range_of_call(i8 noundef %x, i8 noundef %y) {
  %r = call {{|range(i8 0, 8) }}i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

define i8 @poison_range_of_load(ptr %p) {
  %r = load i8, ptr %p{{|, !range !0}}
  ret i8 %r
}

define i8 @ub_noundef_load(ptr %p) {
  %r = load i8, ptr %p{{|, !noundef !1}}
  ret i8 %r
}

define ptr @poison_nonnull(ptr {{|nonnull }}%p) {
  ret ptr %p
}

define ptr @poison_aligned(ptr {{|align 4 }}%p) {
  ret ptr %p
}

define void @ub_dereferenceable(ptr dereferenceable({{1|2}}) %p) {
  ret void
}

define void @ub_readonly(ptr {{|readonly }}%p) {
  store i8 0, ptr %p
  ret void
}

define i8 @ub_no_memory(ptr %p){{| memory(none)}} {
  %r = load i8, ptr %p
  ret i8 %r
}

define void @ub_noreturn(){{| noreturn}} {
  ret void
}

; Vectors and aggregates.

define i8 @poison_extract(<2 x i8> %v, i8 noundef %x) {
  %n = and i8 %x, {{1|3}}
  %r = extractelement <2 x i8> zeroinitializer, i8 %n
  ret i8 %r
}

define <2 x i8> @value_insert(<2 x i8> %v, i8 noundef %x) {
  %r = insertelement <2 x i8> zeroinitializer, i8 %x, i8 {{0|1}}
  ret <2 x i8> %r
}

define <2 x i8> @poison_shuffle(<2 x i8> %v, i8 noundef %x) {
  %r = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 {{3|poison}}>
  ret <2 x i8> %r
}

define i8 @value_reduction(<2 x i8> noundef %v) {
  %r = call i8 @llvm.vector.reduce.{{u|s}}max.v2i8(<2 x i8> %v)
  ret i8 %r
}

define i8 @value_lanes_of_word(i16 noundef %w) {
  %v = bitcast i16 %w to <2 x i8>
  %r = {{extractelement <2 x i8> %v, i8 1|trunc i16 %w to i8}}
  ret i8 %r
}

define i8 @poison_word_of_lanes(<2 x i8> %v, i8 noundef %x) {
  %w = bitcast <2 x i8> %v to i16
  %r = {{extractelement <2 x i8> %v, i8 0|trunc i16 %w to i8}}
  ret i8 %r
}

define { i8, i8 } @value_field(i8 noundef %x, i8 noundef %y) {
  %r = insertvalue { i8, i8 } zeroinitializer, i8 %x, {{0|1}}
  ret { i8, i8 } %r
}

; Wide integers.

define i192 @value_wide_carry(i192 noundef %x, i192 noundef %y) {
  %r = {{add|xor}} i192 %x, %y
  ret i192 %r
}

define i192 @value_wide_shift(i192 noundef %x, i192 noundef %y) {
  %r = {{l|a}}shr i192 %x, 100
  ret i192 %r
}

define i1 @value_wide_order(i192 noundef %x, i192 noundef %y) {
  %r = icmp {{u|s}}lt i192 %x, %y
  ret i1 %r
}

define i192 @value_wide_count(i192 noundef %x, i192 noundef %y) {
  %r = call i192 @llvm.ct{{l|t}}z.i192(i192 %x, i1 false)
  ret i192 %r
}

; Memory.

define ptr @poison_offset_nuw(ptr %p, i64 noundef %n) {
  %r = getelementptr {{|nuw }}i32, ptr %p, i64 %n
  ret ptr %r
}

define ptr @poison_offset_nusw(ptr %p, i64 noundef %n) {
  %r = getelementptr {{|nusw }}i32, ptr %p, i64 %n
  ret ptr %r
}

define ptr @value_field_offset(ptr %p) {
  %r = getelementptr {{ { i8, i32 }|<{ i8, i32 }>}}, ptr %p, i64 0, i32 1
  ret ptr %r
}

define ptr @value_signed_index(ptr %p, i8 noundef %x) {
  %n = {{s|z}}ext i8 %x to i64
  %r = getelementptr i8, ptr %p, {{i8 %x|i64 %n}}
  ret ptr %r
}

define i8 @value_byte_order(i16 noundef %w) {
  %p = alloca i16
  store i16 %w, ptr %p
  %q = getelementptr i8, ptr %p, i64 {{0|1}}
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @ub_past_local() {
  %p = alloca [2 x i8]
  %q = getelementptr i8, ptr %p, i64 {{1|2}}
  store i8 0, ptr %q
  ret i8 0
}

define void @ub_store_aligned(ptr %p) {
  store i16 0, ptr %p, align {{1|2}}
  ret void
}

define i8 @ub_null() {
  %p = alloca i8
  %v = load i8, ptr {{%p|null}}
  ret i8 0
}

define void @ub_constant_stored() {
  %p = alloca i8
  store i8 0, ptr {{%p|@table}}
  ret void
}

define void @memory_store_dropped(ptr %p) {
  %q = alloca i8
  store i8 0, ptr {{%p|%q}}
  ret void
}

define void @memory_global() {
  store i8 {{1|2}}, ptr @byte
  ret void
}

define void @memory_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 {{4|3}}, i1 false)
  ret void
}

define void @memory_memmove(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 {{4|3}}, i1 false)
  ret void
}

define i8 @value_table(i8 noundef %x, i8 noundef %y) {
  %n = and i8 %x, {{3|1}}
  %p = getelementptr i8, ptr @table, i8 %n
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @ub_past_table(i8 noundef %x, i8 noundef %y) {
  %n = and i8 %x, {{3|4}}
  %p = getelementptr i8, ptr @table, i8 %n
  %v = load i8, ptr %p
  ret i8 0
}

; Calls.

define void @call_argument(i8 noundef %x, i8 noundef %y) {
  call void @take(i8 %{{x|y}})
  ret void
}

define void @call_dropped(i8 noundef %x, i8 noundef %y) {
  {{call void @take(i8 %x)|}}
  ret void
}

define void @call_added(i8 noundef %x, i8 noundef %y) {
  {{|call void @take(i8 %x)}}
  ret void
}

define i8 @value_results(i8 noundef %x, i8 noundef %y) {
  %a = call i8 @give()
  %b = call i8 @give()
  ret i8 %{{a|b}}
}

define i8 @proved_callee(i8 noundef %x, i8 noundef %y) {
  %r = sub i8 %x, %y
  ret i8 %r
}

define i8 @value_inlined(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @proved_callee(i8 %{{x|y}}, i8 %{{y|x}})
  ret i8 %r
}

; Loops that are proved by induction, and closed forms that are wrong on one input.

define i32 @proved_count(i32 noundef %x) {
{{entry:
  br label %loop
loop:
  %v = phi i32 [ %x, %entry ], [ %rest, %step ]
  %n = phi i32 [ 0, %entry ], [ %more, %step ]
  %done = icmp eq i32 %v, 0
  br i1 %done, label %end, label %step
step:
  %less = add i32 %v, -1
  %rest = and i32 %v, %less
  %more = add i32 %n, 1
  br label %loop
end:
  ret i32 %n
|  %closed = call i32 @llvm.ctpop.i32(i32 %x)
  %ok = add i32 %closed, 0
  ret i32 %ok
}}}

define i32 @value_count(i32 noundef %x) {
{{entry:
  br label %loop
loop:
  %v = phi i32 [ %x, %entry ], [ %rest, %step ]
  %n = phi i32 [ 0, %entry ], [ %more, %step ]
  %done = icmp eq i32 %v, 0
  br i1 %done, label %end, label %step
step:
  %less = add i32 %v, -1
  %rest = and i32 %v, %less
  %more = add i32 %n, 1
  br label %loop
end:
  ret i32 %n
|  %closed = call i32 @llvm.ctpop.i32(i32 %x)
  %hit = icmp eq i32 %x, 1831565813
  %one = zext i1 %hit to i32
  %ok = xor i32 %closed, %one
  ret i32 %ok
}}}
