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
