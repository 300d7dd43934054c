target triple = "amdgcn-amd-amdhsa"

; The mask has another user, and is bypassed all the same.
define i32 @bypass(i32 noundef %x, i32 noundef %y, ptr %out) {
  %low = and i32 %x, 16777215
  store i32 %low, ptr %out
  %wide = shl i32 %y, 8
  %signed = ashr i32 %wide, 8
  %r = call i32 @llvm.amdgcn.mul.u24.i32(i32 %low, i32 %signed)
  ret i32 %r
}

define i32 @formed(i32 noundef %x, i32 noundef %y) {
  %a = and i32 %x, 16777215
  %b = lshr i32 %y, 12
  %r = mul i32 %a, %b
  ret i32 %r
}

define i32 @formed_signed(i32 noundef %x, i32 noundef %y) {
  %a = ashr i32 %x, 8
  %b = ashr i32 %y, 9
  %r = mul i32 %a, %b
  ret i32 %r
}

define i32 @formed_high(i32 noundef %x, i32 noundef %y) {
  %a = and i32 %x, 16777215
  %b = and i32 %y, 16777215
  %wa = zext i32 %a to i64
  %wb = zext i32 %b to i64
  %p = mul i64 %wa, %wb
  %h = lshr i64 %p, 32
  %r = trunc i64 %h to i32
  ret i32 %r
}

define i32 @inline_stays(i32 noundef %x) {
  %r = call i32 @llvm.amdgcn.mul.i24.i32(i32 %x, i32 -7)
  ret i32 %r
}

define i32 @becomes_inline(i32 noundef %x) {
  %r = call i32 @llvm.amdgcn.mul.i24.i32(i32 %x, i32 16777209)
  ret i32 %r
}

declare i32 @llvm.amdgcn.mul.u24.i32(i32, i32)
declare i32 @llvm.amdgcn.mul.i24.i32(i32, i32)
