; Calls each of @cases on fresh memory, and prints a hash of its calls, its result and the memory.
; interpret.py computes the same hash.
@hash = global i64 0
@memory = global [4 x i64] zeroinitializer
@format = constant [6 x i8] c"%llu\0A\00"
%case = type { ptr, ptr, i64, i64, i64 }
declare i32 @dprintf(i32, ptr, ...)

define i64 @observe(i64 %number) {
  %old = load i64, ptr @hash
  %sum = add i64 %old, %number
  %next = add i64 %sum, 1
  %new = mul i64 %next, u0x9E3779B97F4A7C15
  store i64 %new, ptr @hash
  ret i64 %new
}

define void @clobber(ptr %memory) {
  %hash = call i64 @observe(i64 -1)
  store i64 %hash, ptr %memory
  ret void
}

define void @run(ptr %at) {
  %case = load %case, ptr %at
  %caller = extractvalue %case %case, 0
  %function = extractvalue %case %case, 1
  %a = extractvalue %case %case, 2
  %b = extractvalue %case %case, 3
  %c = extractvalue %case %case, 4
  %d = xor i64 %a, %b
  store i64 0, ptr @hash
  store i64 %a, ptr getelementptr (i64, ptr @memory, i64 0)
  store i64 %b, ptr getelementptr (i64, ptr @memory, i64 1)
  store i64 %c, ptr getelementptr (i64, ptr @memory, i64 2)
  store i64 %d, ptr getelementptr (i64, ptr @memory, i64 3)
  %result = call i64 %caller(ptr %function, i64 %a, i64 %b, i64 %c)
  %h = call i64 @observe(i64 %result)
  %m0 = load i64, ptr getelementptr (i64, ptr @memory, i64 0)
  %h0 = call i64 @observe(i64 %m0)
  %m1 = load i64, ptr getelementptr (i64, ptr @memory, i64 1)
  %h1 = call i64 @observe(i64 %m1)
  %m2 = load i64, ptr getelementptr (i64, ptr @memory, i64 2)
  %h2 = call i64 @observe(i64 %m2)
  %m3 = load i64, ptr getelementptr (i64, ptr @memory, i64 3)
  %h3 = call i64 @observe(i64 %m3)
  %printed = call i32 (i32, ptr, ...) @dprintf(i32 1, ptr @format, i64 %h3)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr %case, ptr @cases, i64 %index
  call void @run(ptr %at)
  %next = add i64 %index, 1
  %count = load i64, ptr @count
  %done = icmp eq i64 %next, %count
  br i1 %done, label %end, label %loop
end:
  ret i32 0
}
