; Parallel popcount at 8 bits.
define i8 @popcount8(i8 noundef %x) {
  %a = lshr i8 %x, 1
  %b = and i8 %a, 85
  %pairs = sub i8 %x, %b
  %c = and i8 %pairs, 51
  %d = lshr i8 %pairs, 2
  %e = and i8 %d, 51
  %nibbles = add i8 %e, %c
  %f = lshr i8 %nibbles, 4
  %g = add i8 %f, %nibbles
  %bytes = and i8 %g, 15
  ret i8 %bytes
}

; Parallel popcount at 16 bits.
define i16 @popcount16(i16 noundef %x) {
  %a = lshr i16 %x, 1
  %b = and i16 %a, 21845
  %pairs = sub i16 %x, %b
  %c = and i16 %pairs, 13107
  %d = lshr i16 %pairs, 2
  %e = and i16 %d, 13107
  %nibbles = add i16 %e, %c
  %f = lshr i16 %nibbles, 4
  %g = add i16 %f, %nibbles
  %bytes = and i16 %g, 3855
  %h = mul i16 %bytes, 257
  %r = lshr i16 %h, 8
  ret i16 %r
}

; Parallel popcount at 24 bits.
define i24 @popcount24(i24 noundef %x) {
  %a = lshr i24 %x, 1
  %b = and i24 %a, 5592405
  %pairs = sub i24 %x, %b
  %c = and i24 %pairs, 3355443
  %d = lshr i24 %pairs, 2
  %e = and i24 %d, 3355443
  %nibbles = add i24 %e, %c
  %f = lshr i24 %nibbles, 4
  %g = add i24 %f, %nibbles
  %bytes = and i24 %g, 986895
  %h = mul i24 %bytes, 65793
  %r = lshr i24 %h, 16
  ret i24 %r
}

; Parallel popcount at 32 bits.
define i32 @popcount32(i32 noundef %x) {
  %a = lshr i32 %x, 1
  %b = and i32 %a, 1431655765
  %pairs = sub i32 %x, %b
  %c = and i32 %pairs, 858993459
  %d = lshr i32 %pairs, 2
  %e = and i32 %d, 858993459
  %nibbles = add i32 %e, %c
  %f = lshr i32 %nibbles, 4
  %g = add i32 %f, %nibbles
  %bytes = and i32 %g, 252645135
  %h = mul i32 %bytes, 16843009
  %r = lshr i32 %h, 24
  ret i32 %r
}

; Parallel popcount at 64 bits.
define i64 @popcount64(i64 noundef %x) {
  %a = lshr i64 %x, 1
  %b = and i64 %a, 6148914691236517205
  %pairs = sub i64 %x, %b
  %c = and i64 %pairs, 3689348814741910323
  %d = lshr i64 %pairs, 2
  %e = and i64 %d, 3689348814741910323
  %nibbles = add i64 %e, %c
  %f = lshr i64 %nibbles, 4
  %g = add i64 %f, %nibbles
  %bytes = and i64 %g, 1085102592571150095
  %h = mul i64 %bytes, 72340172838076673
  %r = lshr i64 %h, 56
  ret i64 %r
}

; Parallel popcount at 128 bits.
define i128 @popcount128(i128 noundef %x) {
  %a = lshr i128 %x, 1
  %b = and i128 %a, 113427455640312821154458202477256070485
  %pairs = sub i128 %x, %b
  %c = and i128 %pairs, 68056473384187692692674921486353642291
  %d = lshr i128 %pairs, 2
  %e = and i128 %d, 68056473384187692692674921486353642291
  %nibbles = add i128 %e, %c
  %f = lshr i128 %nibbles, 4
  %g = add i128 %f, %nibbles
  %bytes = and i128 %g, 20016609818878733144904388672456953615
  %h = mul i128 %bytes, 1334440654591915542993625911497130241
  %r = lshr i128 %h, 120
  ret i128 %r
}
