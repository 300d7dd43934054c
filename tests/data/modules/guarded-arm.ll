define i32 @f(i32 noundef %x, i32 noundef %y, i32 noundef %n, ptr %p) {
entry:
  %c = icmp eq i32 %n, 0
  br i1 %c, label %j, label %t
t:
  %a = add i32 %x, 0
  %d = udiv i32 %a, %n
  br label %j
j:
  %r = phi i32 [ 7, %entry ], [ %d, %t ]
  ret i32 %r
}
