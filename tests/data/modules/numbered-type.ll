%0 = type { i32, i32 }
define %0 @f() {
  ret %0 zeroinitializer
}
