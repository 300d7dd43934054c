define noundef i32 @f(i32 %x) {
  %f = freeze i32 %x
  %z = and i32 %x, 0
  %r = or i32 %f, %z
  ret i32 %r
}
define noundef i32 @g(i32 %x) {
  %low = and i32 %x, 1
  %c = icmp eq i32 %low, 0
  call void @llvm.assume(i1 %c)
  %f = freeze i32 %x
  %r = and i32 %f, -2
  ret i32 %r
}
declare void @use(i32, i32)
define void @h(i32 %x) {
entry:
  %low = and i32 %x, 1
  %c = icmp eq i32 %low, 0
  br i1 %c, label %even, label %out
even:
  %f = freeze i32 %x
  %r = and i32 %f, -2
  call void @use(i32 %r, i32 %r)
  br label %out
out:
  ret void
}
declare void @llvm.assume(i1)
