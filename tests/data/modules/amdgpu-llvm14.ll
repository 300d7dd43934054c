target triple = "amdgcn-amd-amdhsa"
define i32 @f(i32 %a, i32 %b) {
  %x = and i32 %a, 16777215
  %y = and i32 %b, 16777215
  %r = mul i32 %x, %y
  ret i32 %r
}
!llvm.ident = !{!0}
!0 = !{!"clang version 14.0.6"}
