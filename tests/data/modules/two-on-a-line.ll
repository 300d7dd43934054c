declare void @effect()
define i32 @f(i8 noundef %x) {
  %a = zext i8 %x to i32 call void @effect()
  %r = lshr i32 %a, 8
  ret i32 %r
}
