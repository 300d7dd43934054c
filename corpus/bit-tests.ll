; Is any of some bits set?
define i32 @any_bit_set(i32 noundef %x) {
  %s2 = lshr i32 %x, 2
  %c2 = or i32 %x, %s2
  %s7 = lshr i32 %x, 7
  %c7 = or i32 %c2, %s7
  %s11 = lshr i32 %x, 11
  %c11 = or i32 %c7, %s11
  %r = and i32 %c11, 1
  ret i32 %r
}

; A longer chain, out of order.
define i64 @any_bit_set_long(i64 noundef %x) {
  %s40 = lshr i64 %x, 40
  %s3 = lshr i64 %x, 3
  %c3 = or i64 %s40, %s3
  %s17 = lshr i64 %x, 17
  %c17 = or i64 %c3, %s17
  %s61 = lshr i64 %x, 61
  %c61 = or i64 %c17, %s61
  %s9 = lshr i64 %x, 9
  %c9 = or i64 %c61, %s9
  %s33 = lshr i64 %x, 33
  %c33 = or i64 %c9, %s33
  %s25 = lshr i64 %x, 25
  %c25 = or i64 %c33, %s25
  %s5 = lshr i64 %x, 5
  %c5 = or i64 %c25, %s5
  %s50 = lshr i64 %x, 50
  %c50 = or i64 %c5, %s50
  %r = and i64 %c50, 1
  ret i64 %r
}

; Are all of some bits set?
define i16 @all_bits_set(i16 noundef %x) {
  %s1 = lshr i16 %x, 1
  %s6 = lshr i16 %x, 6
  %c6 = and i16 %s1, %s6
  %s4 = lshr i16 %x, 4
  %c4 = and i16 %c6, %s4
  %s13 = lshr i16 %x, 13
  %c13 = and i16 %c4, %s13
  %r = and i16 %c13, 1
  ret i16 %r
}
