target triple = "s390x-unknown-linux-gnu"
@t = private constant [2 x i8] c"\00\01", align 2
define i16 @f() {
  %p = getelementptr inbounds i16, ptr @t, i64 0
  %v = load i16, ptr %p, align 2
  ret i16 %v
}
