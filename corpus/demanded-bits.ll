; A multiply demands no operand bit above its highest demanded bit.
define i32 @demand_through_mul(i32 noundef %x, i32 noundef %y) {
  %a = or i32 %x, 16777216
  %up = shl i32 %y, 8
  %b = ashr i32 %up, 8
  %p = mul i32 %a, %b
  %r = and i32 %p, 16777215
  ret i32 %r
}

; Bit 4 is zero in both addends, so no carry from below it is demanded.
define i32 @demand_stops_at_dead_carry(i32 noundef %x, i32 noundef %y, i32 noundef %z) {
  %low = and i32 %z, 15
  %a0 = and i32 %x, -17
  %a = xor i32 %a0, %low
  %b = and i32 %y, -17
  %s = add i32 %a, %b
  %r = lshr i32 %s, 5
  ret i32 %r
}

; A funnel shift demands only the low bits of its amount.
define i32 @demand_of_funnel_amount(i32 noundef %x, i32 noundef %y, i32 noundef %n) {
  %m = or i32 %n, 224
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %y, i32 %m)
  ret i32 %r
}

; Demand passes through a byte swap.
define i8 @demand_through_bswap(i32 noundef %x, i32 noundef %y) {
  %low = lshr i32 %y, 8
  %m = xor i32 %x, %low
  %s = call i32 @llvm.bswap.i32(i32 %m)
  %r = trunc i32 %s to i8
  ret i8 %r
}

; A trailing-zero count demands nothing above a known one.
define i32 @demand_of_cttz(i32 noundef %x, i32 noundef %y) {
  %high = shl i32 %y, 9
  %m = xor i32 %x, %high
  %stop = or i32 %m, 256
  %r = call i32 @llvm.cttz.i32(i32 %stop, i1 false)
  ret i32 %r
}

; Low bits that a minimum's user drops are not demanded of its operands.
define i32 @demand_through_umin(i32 noundef %x, i32 noundef %y) {
  %a = or i32 %x, 5
  %m = call i32 @llvm.umin.i32(i32 %a, i32 %y)
  %r = lshr i32 %m, 3
  ret i32 %r
}

; One user needs eight bits of %v and the other needs them all: %v must stay whole.
define i32 @demand_with_two_users(i32 noundef %x, i32 noundef %y) {
  %high = shl i32 %y, 8
  %v = xor i32 %x, %high
  %low = and i32 %v, 255
  %r = mul i32 %low, %v
  ret i32 %r
}

declare i32 @llvm.bswap.i32(i32)
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
