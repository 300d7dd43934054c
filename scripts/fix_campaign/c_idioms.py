"""Bit code in C that `fix` improves. None of it has undefined behaviour, for any input.

A loop declares its result `$r`, of the type `$R`, and reads and may change `$v`, a `$T` of `$W` bits. `$N` is at most
`$W`. An expression reads `$x` and `$y`.
"""

from random import Random

from project import templates, variables

# These end, and shift nothing negative to the left, for a signed word too.
COUNTED_LOOPS = templates("""
$R $r = 0;
for (int $i = 0; $i < (int)$N; $i++)
    $r ^= $v >> $i & 1;

$R $r = 0;
for (unsigned $i = 0; $i != $N; ++$i) {
    if (($v >> $i) & 1)
        $r++;
}

$R $r = 0;
for (int $i = $N - 1; $i >= 0 && !($v >> $i & 1); $i--)
    $r++;
""")

UNSIGNED_LOOPS = templates("""
$R $r = 0;
for (; $v; $v >>= 1)
    $r ^= $v & 1;

$R $r = 0;
while ($v != 0) {
    $r = !$r;
    $v &= $v - 1;
}

$R $r = 0;
while ($v) {
    $r += $v & 1;
    $v >>= 1;
}

$R $r = 0;
while ($v >>= 1)
    $r++;

$R $r = 0;
while ($v > 15) {
    $v >>= 1;
    ++$r;
}

$R $r = 1;
while ($v >= 0x80) {
    $v >>= 7;
    $r++;
}

$R $r = 0;
do {
    $r++;
    $v >>= 7;
} while ($v);

$T $r = 0;
for (; $v; $v >>= 1)
    $r ^= $v;

$T $r = $v;
while ($v >>= 1)
    $r |= $v;

$T $r = 0;
for (unsigned $i = 0; $i < $N; $i++) {
    $r = ($T)($r << 1 | ($v & 1));
    $v >>= 1;
}

$R $r = 0;
for (unsigned $i = 0; $i < $W / 8; $i++)
    $r |= ($v >> (8 * $i + 7) & 1) << $i;

$R $r = 0;
for (unsigned $i = 0; $i < $W; $i += 8)
    if (($v >> $i & 0xff) == 0)
        $r = 1;
""")

EXPRESSIONS = [
    "($x | $y) * 3 - ($x & $y) - ($x ^ $y) * 2",
    "($x ^ $y) + 2 * ($x & $y) - ($x | $y) + (~$x & $y)",
    "($x & ~$y) + ($y & ~$x) + ($x & $y) - ($x ^ $y)",
    "(($x | $y) & ~($x & $y)) ^ (($x & $y) | (~$x & $y))",
    "($x & 1) + ($x >> 1 & 1) + ($x >> 2 & 1) + ($x >> 3 & 1) + ($x >> 4 & 1) + ($x >> 5 & 1)",
    "($x ^ $x >> 1 ^ $x >> 2 ^ $x >> 3 ^ $x >> 4 ^ $x >> 5 ^ $x >> 6 ^ $x >> 7) & 1",
    "(($x | $y) - ($x & $y) - ($x ^ $y) + ($x == $y)) & 1",
    "($x & 1) << 3 | ($x & 2) << 1 | ($x & 4) >> 1 | ($x & 8) >> 3 | ($y & 0x10) | ($y & 0x20) | ($y & 0x40)",
]
WIDE_EXPRESSIONS = [
    "($x >> 7 & 1) | ($x >> 14 & 2) | ($x >> 21 & 4) | ($x >> 28 & 8)",
    "!($x & 0xff) | !($x & 0xff00) | !($x & 0xff0000) | !($x & 0xff000000)",
    "($x & 0xff) == 0 || ($x >> 8 & 0xff) == 0 || ($x >> 16 & 0xff) == 0 || ($x >> 24 & 0xff) == 0",
]
RESULTS = ["int", "unsigned", "unsigned", "uint8_t", "short", "long", "unsigned long long"]
PLAIN_TYPES = {8: "char", 16: "short", 32: "int", 64: "long long"}


def type_name(random: Random, width: int, is_signed: bool) -> str:
    fixed = f"{'' if is_signed else 'u'}int{width}_t"
    return random.choice([fixed, f"{'signed' if is_signed else 'unsigned'} {PLAIN_TYPES[width]}"])


def choose(random: Random, width: int, may_be_signed: bool) -> dict[str, str]:
    """A loop, an expression, and the names and types that they use."""
    # Arithmetic on a signed word cannot overflow only if the word is promoted.
    is_signed = may_be_signed and width < 32 and random.random() < 0.3
    return {
        **variables(random),
        "x": "x",
        "y": "y",
        "T": f"{'' if is_signed else 'u'}int{width}_t",
        "P": type_name(random, width, is_signed),
        "R": random.choice(RESULTS),
        "W": random.choice([str(width), "(sizeof($T) * 8)"]),
        "N": random.choice(["$W", "$W", "$W", "DEPTH", "7"]),
        "loop": random.choice(COUNTED_LOOPS + ([] if is_signed else UNSIGNED_LOOPS)),
        "e": random.choice(EXPRESSIONS + (WIDE_EXPRESSIONS if width >= 32 else [])),
    }
