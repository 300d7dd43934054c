#!/bin/bash
# Right: a function under `bitsat: ignore` is as clang makes it, even where it is inlined, and its neighbour is improved.
set -eu
export XDG_CACHE_HOME=$PWD/cache
cat > a.h <<'E'
// bitsat: ignore
static inline unsigned marked(unsigned a, unsigned b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }
E
cat > a.c <<'E'
#include "a.h"
unsigned caller(unsigned a, unsigned b) { return marked(a, b); }
unsigned other(unsigned a, unsigned b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }
E
clang-22 -O2 -S -emit-llvm a.c -o want.ll
bitsat cc -O2 -S -emit-llvm a.c -o - > got.ll
body() { sed -n "/^define.*@$1(/,/^}/p" "$2"; }
[ "$(body caller want.ll)" = "$(body caller got.ll)" ]
[ "$(body other got.ll | wc -l)" = 4 ]
