; The freeze is the last region's own, but the phi that the store reads is not.
define i8 @f(i1 noundef %c, i1 noundef %d, i8 %x, ptr %p) {
entry:
  br i1 %c, label %outer, label %join
outer:
  br i1 %d, label %inner, label %stored
inner:
  br label %stored
stored:
  %small = phi i8 [ 3, %outer ], [ 4, %inner ]
  store i8 %small, ptr %p
  br label %join
join:
  %any = phi i8 [ %small, %stored ], [ -128, %entry ]
  %differs = icmp ne i8 %any, 127
  %frozen = freeze i1 %differs
  %r = select i1 %frozen, i8 %x, i8 %any
  ret i8 %r
}
