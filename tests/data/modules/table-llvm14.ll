@t = private constant [4 x i8] c"\00\01\02\03"
define i8 @f(i64 %i) {
  %p = getelementptr inbounds [4 x i8], [4 x i8]* @t, i64 0, i64 %i
  %v = load i8, i8* %p, align 1
  ret i8 %v
}
