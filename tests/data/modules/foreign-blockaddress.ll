@p = global ptr null
define void @f(ptr %to) {
entry:
  indirectbr ptr %to, [label %a, label %b]
a:
  ret void
b:
  unreachable
}
define i32 @g(i32 noundef %b) {
  %t = xor i32 %b, 5
  %a = xor i32 %t, 5
  store ptr blockaddress(@f, %a), ptr @p
  ret i32 %a
}
