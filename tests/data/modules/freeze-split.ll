define i8 @f(i8 %x, i8 noundef %y, ptr %out) {
  %f = freeze i8 %x
  %o = or i8 %f, %y
  %n = and i8 %f, %y
  %a = sub i8 %o, %n
  store i8 %a, ptr %out
  %b = xor i8 %a, %y
  ret i8 %b
}
