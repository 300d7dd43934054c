#!/bin/bash
# Right: Ctrl-C during `bitsat cc` leaves nothing in TMPDIR, as with clang.
set -u
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d" || exit 2
export XDG_CACHE_HOME=$d/cache
CLANG=$(command -v clang || command -v clang-22)
for i in $(seq 30); do echo "unsigned f$i(unsigned x) { unsigned r = $i; for (; x; x >>= 1) r += x & 1; return r; }"; done > a.c
mkdir tmp; set -m
TMPDIR=$d/tmp bitsat cc -O2 -c a.c & pid=$!
until ls tmp/*/module.ll >/dev/null 2>&1 || ! kill -0 $pid 2>/dev/null; do sleep 0.05; done
kill -INT -- -$pid; wait $pid; sleep 1
find tmp -mindepth 1
[ -z "$(ls tmp)" ]
