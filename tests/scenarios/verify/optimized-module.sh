#!/bin/bash
# Right: what `optimize` writes is proved with no hints, through a loop of unknown length and a call of a changed function.
# A wrong edit of the callee loses its caller's proof too.
set -eu
cat > a.c <<'E'
__attribute__((noinline)) unsigned mix(unsigned a, unsigned b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }
unsigned sum(const unsigned *p, unsigned long n) {
    unsigned s = 0;
    while (n--) s = mix(s, *p++);
    return s;
}
E
clang-22 -O2 -S -emit-llvm a.c
bitsat optimize a.ll -o b.ll
if cmp -s a.ll b.ll; then exit 1; fi
bitsat verify a.ll b.ll
sed '/^define.*@mix/,/^}/s/= add/= sub/' b.ll > c.ll
if bitsat verify a.ll c.ll --function sum --timeout 2; then exit 1; fi

# This needs the known bits of a loop's phi, and that a branch in the loop goes one way.
loop() {
    cat <<E
define i8 @f(i64 noundef %n) {
entry:
  br label %round
round:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %even = phi i8 [ $1, %entry ], [ %more, %latch ]
  %low = and i8 %even, 1
  %odd = icmp ne i8 %low, 0
  $2
rare:
  call void @h()
  unreachable
latch:
  call void @g()
  %more = add i8 %even, 2
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %end, label %round
end:
  ret i8 %more
}
declare void @g()
declare void @h()
E
}
for start in 0 1; do
    loop $start 'br i1 %odd, label %rare, label %latch' > "old$start.ll"
    loop $start 'br label %latch' > "new$start.ll"
done
bitsat verify old0.ll new0.ll
if bitsat verify old1.ll new1.ll; then exit 1; fi
