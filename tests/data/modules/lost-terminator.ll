define i8 @f(i1 noundef %c, i8 noundef %x, ptr %p) {
entry:
  store i8 0, ptr %p
  br i1 %c, label %then, label %join
then:
  %dead = phi i8 [ 3, %entry ]
  br label %join
join:
  %r = phi i8 [ %x, %entry ], [ %x, %then ]
  ret i8 %r
}
