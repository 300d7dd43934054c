define i32 @padded_size(i32 %n) {
  %words = lshr i32 %n, 3
  %rest = and i32 %n, 7
  %has_rest = icmp ne i32 %rest, 0
  %extra = zext i1 %has_rest to i32
  %all = add i32 %words, %extra
  %size = shl i32 %all, 3
  ret i32 %size
}
