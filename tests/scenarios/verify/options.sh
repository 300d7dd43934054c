#!/bin/bash
# Right: `--function` picks pairs, a name that is not there is an error, and `--timeout` makes a hard pair unknown.
set -eu
printf 'define i8 @%s(i8 %%x) {\n  ret i8 %s\n}\n' src_a 1 tgt_a 1 src_b 1 tgt_b 2 > pairs.ll
[ "$(bitsat verify pairs.ll --function tgt_a)" = 'proved tgt_a: by identical terms' ]
if bitsat verify pairs.ll --function tgt_c 2> err; then exit 1; fi
grep -q 'no function `tgt_c`' err
bitsat verify -e '(x * y) / y' -e 'x' --assume 'x < 65536' --assume 'y < 65536' --timeout 0.000001 > out || true
grep -q '^unknown.*--timeout' out
