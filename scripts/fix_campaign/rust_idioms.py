"""Bit code in Rust that `fix` improves. None of it panics, for any input. The names are those of `c_idioms`."""

from random import Random

from project import templates, variables

COUNTED_LOOPS = templates("""
let mut $r: $R = 0;
for $i in 0..$N {
    $r ^= ($v >> $i & 1) as $R;
}

let mut $r: $R = 0;
let mut $i = 0;
while $i < $N {
    if $v >> $i & 1 != 0 {
        $r += 1;
    }
    $i += 1;
}

let mut $r: $T = 0;
let mut $i = 0;
while $i < $N {
    $r = $r << 1 | $v & 1;
    $v >>= 1;
    $i += 1;
}

let mut $r: $R = 0;
for $i in 0..$W / 8 {
    $r |= (($v >> (8 * $i + 7) & 1) as $R) << $i;
}
""")

UNSIGNED_LOOPS = templates("""
let mut $r: $T = 0;
while $v != 0 {
    $r ^= $v & 1;
    $v >>= 1;
}

let mut $r = false;
while $v != 0 {
    $r = !$r;
    $v &= $v - 1;
}

let mut $r: $R = 0;
while $v > 0 {
    $r += ($v & 1) as $R;
    $v >>= 1;
}

let mut $r = 0;
while $v > 1 {
    $v >>= 1;
    $r += 1;
}

let mut $r: $R = 1;
while $v >= 0x80 {
    $v >>= 7;
    $r += 1;
}

let mut $r: $R = 0;
loop {
    $r += 1;
    $v >>= 7;
    if $v == 0 {
        break;
    }
}

let mut $r: $T = 0;
while $v != 0 {
    $r ^= $v;
    $v >>= 1;
}

let mut $r = $v;
while $v != 0 {
    $v >>= 1;
    $r |= $v;
}
""")

# Each is a `$T`.
EXPRESSIONS = [
    "(x | y).wrapping_mul(3).wrapping_sub(x & y).wrapping_sub((x ^ y).wrapping_mul(2))",
    "(x & !y) + (y & !x) + (x & y) - (x ^ y)",
    "((x | y) & !(x & y)) ^ ((x & y) | (!x & y))",
    "(x & 1) + (x >> 1 & 1) + (x >> 2 & 1) + (x >> 3 & 1) + (x >> 4 & 1) + (x >> 5 & 1)",
    "(x ^ x >> 1 ^ x >> 2 ^ x >> 3 ^ x >> 4 ^ x >> 5 ^ x >> 6 ^ x >> 7) & 1",
]
WIDE_EXPRESSIONS = [
    "(x >> 7 & 1) | (x >> 14 & 2) | (x >> 21 & 4) | (x >> 28 & 8)",
    "((x & 0xff == 0) | (x >> 8 & 0xff == 0) | (x >> 16 & 0xff == 0) | (x >> 24 & 0xff == 0)) as $T",
]


def choose(random: Random, width: int, is_const: bool) -> dict[str, str]:
    """A loop, an expression, and the names and types that they use."""
    is_signed = random.random() < 0.25
    loops = COUNTED_LOOPS + ([] if is_signed else UNSIGNED_LOOPS)
    return {
        **variables(random),
        "T": f"{'i' if is_signed else 'u'}{width}",
        "R": random.choice(["u8", "u32", "u32", "i32", "usize"]),
        "W": random.choice([str(width), "$T::BITS"]),
        "N": random.choice(["$W", "$W", "DEPTH", "7"]),
        "loop": random.choice([loop for loop in loops if not (is_const and "for " in loop)]),
        "e": random.choice(EXPRESSIONS + (WIDE_EXPRESSIONS if width >= 32 else [])),
    }
