define i32 @f(i32* %p, i32 %0, i32 %1) {
  %3 = icmp sgt i32 %0, %1
  %4 = zext i1 %3 to i32
  %5 = icmp slt i32 %0, %1
  %6 = zext i1 %5 to i32
  %7 = sub nsw i32 %4, %6
  store i32 %7, i32* %p
  ret i32 0
}
