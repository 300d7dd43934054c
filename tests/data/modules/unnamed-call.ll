declare i32 @puts(ptr)
define i32 @f(ptr %s, i32 %x) {
  call i32 @puts(ptr %s)
  %r = add i32 %1, %x
  ret i32 %r
}
