#!/bin/bash
# Right: a 64-bit comparison is a branch on 32-bit RISC-V, so branch-free code becomes one only on request.
set -eu
below='((~a & b) | (~(a ^ b) & (a - b))) >> 63'
bitsat optimize -e "$below" --width 64 --target riscv32 > kept 2> summary
if grep -q ' < ' kept; then exit 1; fi
grep -q '1 held back for constant time' summary
bitsat optimize -e "$below" --width 64 --target riscv32 --allow-timing-changes | grep -q ' < '
bitsat optimize -e "$below" --width 64 --target aarch64 | grep -q ' < '
