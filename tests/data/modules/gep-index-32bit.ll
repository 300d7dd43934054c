target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i386-unknown-linux-gnu"
@t = private constant [4 x i8] c"\00\01\02\03"
define i64 @f(i64 noundef %i) {
  %p = getelementptr i8, ptr @t, i64 %i
  %v = load i8, ptr %p
  %r = zext i8 %v to i64
  ret i64 %r
}
