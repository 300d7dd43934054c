define i32 @f(i32 noundef %x, i32 noundef %y) strictfp {
  %c = icmp ult i32 %x, %y
  %d = sub i32 %x, %y
  %r = select i1 %c, i32 0, i32 %d
  ret i32 %r
}
define i32 @g(i32 noundef %x) noinline optnone {
  %a = xor i32 %x, 5
  %r = xor i32 %a, 5
  ret i32 %r
}
