"""Awkward places for the bit code of `c_idioms`. Each defines the case `$case`, which shows what it computes from the
words `a` and `b`. Its other global names start with `$f`.
"""

from project import templates

C_AND_CPP = templates("""
$R ${f}_body($P $v) {
    $loop
    return $r;
}
$case { show(${f}_body(a)); }

$R ${f}_body($P x, $P y) { return $e; }
$case { show(${f}_body(a, b)); }

$case {
    $T $v = a;
    show($v);
    $loop
    show($r);
    show($v);
}

$case {
    $T $v = a;
    for (int round = 0; round < 3; round++) {
        $loop
        show($r);
        $v ^= b >> round;
    }
}

$case {
    $T $v = a;
    int again = 1;
top:;
    {
        $loop
        show($r);
    }
    if (again--)
        goto top;
}

$case {
    $T $v = a;
    switch (b & 3) {
    case 0:
        show(1);
        /* fall through */
    case 1: {
        $loop
        show($r);
        if (b & 4)
            break;
    }
    default:
        show($v);
    }
}

$case {
    $T $v = b;
    unsigned $r = $k;
    if (a & 1) {
        $T $v = a >> 1;
        $loop
        show($r);
    } else
        show($v);
    show($r + $v);
}

$case {
    $T $v = a;
    $T *alias = &$v;
    $loop
    show($r);
    show(*alias);
}

$case {
    $T $v = a;
    $T before = $v;
    $loop
    assert(is_shown($v ^ before));
    show($r);
}

$case {
    $T $v = a;
    $loop
    TRACE($v);
    show($r);
}

$case {
    $T $v = a;
    $loop
#ifdef TRACING
    show($v);
#endif
    show($r);
}

$case {
    $T $v = a;
    $loop
    char buffer[($v & 15) + 1];
    show(sizeof buffer);
    show($r);
}

#define ${f}_LATER() show(t)
$case {
    $T $v = a;
    $loop
    show($r);
    ${f}_LATER();
}

#define ${f}_WORD() show($v)
$case {
    $T $v = a;
    $loop
    show($r);
    ${f}_WORD();
}

static const uint8_t ${f}_table[8] = {0, 1, 1, 2, 1, 2, 2, 3};
unsigned ${f}_inner($T x) {
    static const uint8_t ${f}_table[8] = {0, 1, 1, 0, 1, 0, 0, $k};
    return ${f}_table[x & 7] ^ ${f}_table[x >> 3 & 7] ^ ${f}_table[x >> 6 & 3];
}
unsigned ${f}_outer($T x) { return ${f}_table[x & 7] + ${f}_table[x >> 3 & 7] + ${f}_table[x >> 6 & 3]; }
$case { show(${f}_inner(a)); show(${f}_outer(b)); }

$case {
    $P x = a, y = b;
    show($e);
    show(sizeof($e));
}

$case {
    $P x = a, y = b;
    if ($e)
        show(x);
    else
        show(y);
}

$case {
    $P x = a, y = b;
    show($k - ($e) / 3);
    show(($e) < 0);
}

$case {
    $P x = a, y = b;
    show(b & 1 ? $e : -1);
    show($e ? 3 : x);
    show(($e) ?: $k);
}

#define ${f}_TWICE(value) (show(value), show((value) & 5))
$case {
    $P x = a, y = b;
    ${f}_TWICE($e);
}

$case {
    $P x = a, y = b;
    show((($e) & 0xff) + ((x | DEPTH) * 3 - (x & DEPTH) - (x ^ DEPTH) * 2));
}

$R ${f}_guarded($T $v) {
    if ($v == 0 || $v > 100)
        return $k;
    $loop
    return $r;
}
$case { show(${f}_guarded(a)); show(${f}_guarded(b & 127)); }

struct ${f}_state { $T word; $T ones; };
static $T ${f}_total;
void ${f}_drain(struct ${f}_state *state, $T *other) {
    for (; state->word > 0; state->word >>= 1)
        state->ones += state->word & 1;
    for ($T left = *other; left > 0; left >>= 1)
        ${f}_total ^= left & 1;
}
$case {
    struct ${f}_state state = {($T)a, ($T)(b & 7)};
    $T other = b;
    ${f}_drain(&state, b & 8 ? &other : &state.ones);
    show(state.word);
    show(state.ones);
    show(${f}_total);
}

static int ${f}_bit($T word, int place) { return word >> place & 1; }
$case {
    $T $v = a;
    int ones = 0;
    for (int place = 0; place < (int)$N; place++)
        ones += ${f}_bit($v, place);
    show(ones);
}

$case {
    uint32_t word = a, shown = b;
    word ^= word >> 16;
    word ^= word >> 8;
    shown ^= word;
    word ^= word >> 4;
    word ^= word >> 2;
    word ^= word >> 1;
    show(word & 1);
    show(b & 1 ? shown : $k);
}

struct ${f}_pair { $T x; unsigned y : 5; };
$case {
    struct ${f}_pair pair = {($T)a, (unsigned)(b & 31)};
    show((pair.x | pair.y) * 3 - (pair.x & pair.y) - (pair.x ^ pair.y) * 2);
}
""")

C_ONLY = templates("""
$case {
    $P x = a, y = b;
    show(_Generic($e, int: 1, unsigned: 2, long: 3, unsigned long: 4, default: 5));
    __typeof__($e) kept = $e;
    show(kept);
}
""")

CPP_ONLY = templates("""
$case {
    $P x = a, y = b;
    overloaded($e);
}

$case {
    $P x = a, y = b;
    auto kept = $e;
    overloaded(kept);
}

$case {
    $T $v = a;
    $loop
    overloaded($r);
}

auto ${f}_body($P $v) {
    $loop
    return $r;
}
$case { overloaded(${f}_body(a)); }

auto ${f}_body($P x, $P y) { return $e; }
$case { overloaded(${f}_body(a, b)); }

$case {
    $T $v = a;
    const $T &alias = $v;
    $loop
    show($r);
    show(alias);
}

$case {
    $T $v = a;
    auto peek = [&] { return $v; };
    $loop
    show($r);
    show(peek());
}

$case {
    auto body = [$v = ($T)a]() mutable {
        $loop
        return $r;
    };
    overloaded(body());
    overloaded(body());
}

$R ${f}_body($T &$v) {
    $loop
    return $r;
}
$case {
    $T kept = a;
    show(${f}_body(kept));
    show(kept);
}

struct ${f}_guard {
    const $T &seen;
    ~${f}_guard() { show(seen); }
};
$case {
    $T $v = a;
    ${f}_guard guard{$v};
    $loop
    show($r);
}

struct ${f}_object {
    $T $v;
    $R method() {
        $loop
        return $r;
    }
};
$case {
    ${f}_object object{($T)a};
    show(object.method());
    show(object.$v);
}

struct ${f}_object {
    $T x, y;
    auto method() const { return $e; }
};
$case { overloaded(${f}_object{($T)a, ($T)b}.method()); }

template <class Word> $R ${f}_body(Word $v) {
    $loop
    return $r;
}
$case { show(${f}_body(($T)a)); show(${f}_body<uint64_t>(b)); }

constexpr $R ${f}_body($T $v) {
    $loop
    return $r;
}
$case {
    constexpr auto known = ${f}_body($k);
    show(known);
    show(${f}_body(a));
}
""")

# For a header whose includer chooses `word`, and the names through `NAME`.
SHARED = templates("""
static inline unsigned NAME($f)(word $v) {
    $loop
    return $r;
}

static inline unsigned NAME($f)(word x) {
    word y = x >> 3;
    return $e;
}
""")
