#!/bin/bash
# Right: a value that other code uses stays, so a result saves only what is above it.
set -eu
question() { printf '%s\n' '%x:i32 = var' '%m:i32 = and %x, 1:i32' "%t:i1 = ne %m, 0:i32 $1" '%r:i1 = xor %t, 1:i1' 'infer %r'; }
question '' > alone.opt
question '(hasExternalUses)' > shared.opt
bitsat optimize alone.opt | grep -q '^result'
bitsat optimize shared.opt | diff - shared.opt
