define i32 @call(i32 (i32)* %f, i32 %x) {
  %null = icmp eq i32 (i32)* %f, null
  %r = select i1 %null, i32 %x, i32 0
  ret i32 %r
}
!llvm.ident = !{!0}
!0 = !{!"Debian clang version 14.0.6"}
