define i32 @f(i32 %x) {
  %a = call i32 @llvm.ctpop.i32(i32 %x)
  %r = lshr i32 %a, 6
  ret i32 %r
}
define i32 @g(i32 %x) {
  %a = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %a
}
declare i32 @llvm.ctpop.i32(i32)
uselistorder ptr @llvm.ctpop.i32, { 1, 0 }
