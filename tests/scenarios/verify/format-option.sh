#!/usr/bin/env bash
# `--format` says what a file's extension does not.
set -euo pipefail
echo 'unsigned f(unsigned x, unsigned y) { return (x | y) - (x & y); }' >old.inc
echo 'unsigned f(unsigned x, unsigned y) { return x ^ y; }' >new.inc
bitsat verify --format c old.inc new.inc
[ "$(echo '(sub (or x y) (and x y))' | bitsat optimize --format sexp -)" = '(xor x y)' ]
