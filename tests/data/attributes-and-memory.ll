; Pairs whose verdict hangs on an attribute, on provenance or on the library. Each has that verdict in its name.
target datalayout = "e-p:64:64-i64:64"

@slot = global ptr null
@byte = global i8 0
declare void @take(ptr)
declare void @free(ptr)
declare void @hidden() memory(inaccessiblemem: readwrite)
declare void @llvm.trap()
declare <4 x i32> @llvm.x86.sse2.psrl.d(<4 x i32>, <4 x i32>)
declare <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32>, i32)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

; The lanes of a vector are packed.
define ptr @src_proved_lane(ptr %p) {
  %r = getelementptr <4 x i24>, ptr %p, i64 0, i64 1
  ret ptr %r
}
define ptr @tgt_proved_lane(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 3
  ret ptr %r
}

; So they have not the stride of an array.
define ptr @src_value_lane(ptr %p) {
  %r = getelementptr <4 x i24>, ptr %p, i64 0, i64 1
  ret ptr %r
}
define ptr @tgt_value_lane(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 4
  ret ptr %r
}

; A copy keeps the provenance of a pointer, and integers do not.
define void @src_unknown_copy(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 8, i1 false)
  ret void
}
define void @tgt_unknown_copy(ptr noalias %p, ptr noalias %q) {
  %v = load <8 x i8>, ptr %p, align 1
  store <8 x i8> %v, ptr %q, align 1
  ret void
}

; A pointer refines poison, but may not escape in its place.
define void @src_unsupported_stored_capture(ptr captures(none) %p) {
  store ptr poison, ptr @slot
  ret void
}
define void @tgt_unsupported_stored_capture(ptr captures(none) %p) {
  store ptr %p, ptr @slot
  ret void
}

; The same for an argument.
define void @src_unsupported_passed_capture(ptr captures(none) %p) {
  call void @take(ptr poison)
  ret void
}
define void @tgt_unsupported_passed_capture(ptr captures(none) %p) {
  call void @take(ptr %p)
  ret void
}

; To compare a pointer captures its address.
define i1 @src_unsupported_seen_address(ptr %p, ptr %q) {
  %r = icmp eq ptr %p, %q
  ret i1 %r
}
define i1 @tgt_unsupported_seen_address(ptr captures(provenance) %p, ptr %q) {
  %r = icmp eq ptr %p, %q
  ret i1 %r
}

; To read through it captures nothing.
define i8 @src_proved_inferred_captures(ptr %p) {
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_proved_inferred_captures(ptr captures(none) %p) {
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}

; Another thread may own a byte that the source only reads.
define void @src_unsupported_new_store() {
  %v = load i8, ptr @byte
  ret void
}
define void @tgt_unsupported_new_store() {
  %v = load i8, ptr @byte
  store i8 %v, ptr @byte
  ret void
}

; Or one that it stores to only before a call.
define void @src_unsupported_store_after_call() {
  store i8 1, ptr @byte
  call void @take(ptr null)
  ret void
}
define void @tgt_unsupported_store_after_call() {
  store i8 1, ptr @byte
  call void @take(ptr null)
  %v = load i8, ptr @byte
  store i8 %v, ptr @byte
  ret void
}

; A store of what was just loaded may go.
define void @src_proved_pointer_stored_back(ptr %p) {
  %v = load ptr, ptr %p
  store ptr %v, ptr %p
  ret void
}
define void @tgt_proved_pointer_stored_back(ptr %p) {
  ret void
}

; A store of what was just loaded may go.
define void @src_proved_bit_stored_back(ptr %p) {
  %v = load i1, ptr %p
  store i1 %v, ptr %p
  ret void
}
define void @tgt_proved_bit_stored_back(ptr %p) {
  ret void
}

; Callers keep the old convention.
define win64cc i8 @src_unsupported_convention(i8 %x) {
  ret i8 %x
}
define i8 @tgt_unsupported_convention(i8 %x) {
  ret i8 %x
}

; And the old register.
define i8 @src_unsupported_register(i8 inreg %x) {
  ret i8 %x
}
define i8 @tgt_unsupported_register(i8 %x) {
  ret i8 %x
}

; Both may have it.
define i8 @src_proved_register(i8 inreg %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @tgt_proved_register(i8 inreg %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

; So do callees.
define void @src_unsupported_register_of_call(ptr %f) {
  call void %f(i8 inreg 1)
  ret void
}
define void @tgt_unsupported_register_of_call(ptr %f) {
  call void %f(i8 1)
  ret void
}

; Null has no provenance to lose.
define ptr @src_proved_null(ptr %p) {
  %none = icmp eq ptr %p, null
  %r = select i1 %none, ptr null, ptr %p
  ret ptr %r
}
define ptr @tgt_proved_null(ptr %p) {
  ret ptr %p
}

; Any other pointer has.
define ptr @src_unknown_equal_pointers(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %q, ptr %p
  ret ptr %r
}
define ptr @tgt_unknown_equal_pointers(ptr %p, ptr %q) {
  ret ptr %p
}

; A trap never returns, and shows no memory.
define i8 @src_proved_trap() {
  store i8 1, ptr @byte
  call void @llvm.trap()
  ret i8 0
}
define i8 @tgt_proved_trap() {
  call void @llvm.trap()
  unreachable
}

; The library does nothing on null, which the model does not know.
define void @src_unknown_library() {
  ret void
}
define void @tgt_unknown_library() {
  call void @free(ptr null)
  ret void
}

; A call that writes only hidden memory may free.
define i8 @src_unknown_freed(ptr %p) {
  %v = load i8, ptr %p
  call void @hidden()
  ret i8 %v
}
define i8 @tgt_unknown_freed(ptr %p) {
  call void @hidden()
  %v = load i8, ptr %p
  ret i8 %v
}

; A loop of any length is compared where it differs.
define i8 @src_proved_long_loop(ptr %p, i64 noundef %n) {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  %v = load i8, ptr %at
  %t = add i8 %s, %v
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %t
}
define i8 @tgt_proved_long_loop(ptr %p, i64 noundef %n) {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  %v = load i8, ptr %at
  %t = add i8 %v, %s
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %t
}

; The amount is the low 64 bits.
define <4 x i32> @src_proved_x86_shift(<4 x i32> noundef %x) {
  %r = call <4 x i32> @llvm.x86.sse2.psrl.d(<4 x i32> %x, <4 x i32> <i32 3, i32 0, i32 9, i32 9>)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_proved_x86_shift(<4 x i32> noundef %x) {
  %r = lshr <4 x i32> %x, splat (i32 3)
  ret <4 x i32> %r
}

; All 64 of them.
define <4 x i32> @src_value_x86_shift(<4 x i32> noundef %x) {
  %r = call <4 x i32> @llvm.x86.sse2.psrl.d(<4 x i32> %x, <4 x i32> <i32 3, i32 1, i32 9, i32 9>)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_value_x86_shift(<4 x i32> noundef %x) {
  %r = lshr <4 x i32> %x, splat (i32 3)
  ret <4 x i32> %r
}

; An oversized amount leaves the sign.
define <4 x i32> @src_proved_x86_oversized(<4 x i32> noundef %x) {
  %r = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %x, i32 99)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_proved_x86_oversized(<4 x i32> noundef %x) {
  %r = ashr <4 x i32> %x, splat (i32 31)
  ret <4 x i32> %r
}
