@t = private constant [4 x i8] c"\00\01\02\03"
define i8 @src_gap(i64 noundef %i) {
  %p = getelementptr inbounds i8, ptr @t, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_gap(i64 noundef %i) {
  %p = getelementptr inbounds i8, ptr @t, i64 %i
  %v = load i8, ptr %p, !range !0
  ret i8 %v
}
define i8 @src_empty(i8 %x) {
  ret i8 %x
}
define range(i8 0, 0) i8 @tgt_empty(i8 %x) {
  ret i8 %x
}
define i8 @src_noreturn(i8 %x) {
  ret i8 %x
}
define i8 @tgt_noreturn(i8 %x) noreturn {
  ret i8 %x
}
define i8 @src_callnoreturn(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define i8 @tgt_callnoreturn(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x) #0
  ret i8 %r
}
@u = private constant [8 x i8] c"\00\01\02\03\00\01\02\03", align 1
define i32 @src_align(i64 noundef %i) {
  %p = getelementptr inbounds i32, ptr @u, i64 %i
  %v = load i32, ptr %p, align 1
  ret i32 %v
}
define i32 @tgt_align(i64 noundef %i) {
  %p = getelementptr inbounds i32, ptr @u, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
define i8 @src_hexrange(i8 %x) {
  ret i8 %x
}
define range(i8 0, u0x10) i8 @tgt_hexrange(i8 %x) {
  ret i8 %x
}
define i8 @src_spec(i8 %x, i8 %y) {
  %r = udiv i8 %x, %y
  ret i8 %r
}
define i8 @tgt_spec(i8 %x, i8 %y) speculatable {
  %r = udiv i8 %x, %y
  ret i8 %r
}
attributes #0 = { noreturn }
!0 = !{i8 0, i8 1, i8 3, i8 4}
