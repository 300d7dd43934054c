define i8 @f(i8 %x) {
  %"\61" = xor i8 %x, 1
  ret i8 %a
}
