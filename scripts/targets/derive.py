#!/usr/bin/env python3
"""Writes the machine files in targets/ from what llc-22 and llvm-mca-22 make of small terms."""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from probe import COMPARISONS, INSTRUCTIONS, Machine, Price, Probe, Term, measure, parse

MACHINES = {
    "x86-64": Machine("x86_64", ["-mcpu=x86-64"], "x86-64"),
    "x86-64-v3": Machine("x86_64", ["-mcpu=x86-64-v3"], "x86-64-v3"),
    "aarch64": Machine("aarch64", [], "neoverse-n1"),
    "riscv64": Machine("riscv64", ["-mattr=+m"], "sifive-p670"),
    "riscv64-zbb": Machine("riscv64", ["-mattr=+m,+zba,+zbb,+zbs"], "sifive-p670"),
    "amdgpu": Machine("amdgcn", ["-mcpu=gfx900"], "gfx900"),
}
WIDTHS = [8, 16, 32, 64, 128]
UNARY = ["ctpop", "ctlz", "cttz", "bswap", "bitreverse", "abs"]
ORDERED = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]
RARE = ["ucmp", "scmp", "ushl.sat", "sshl.sat"] + [f"{s}{op}.overflow" for s in "us" for op in ("add", "sub", "mul")]
MUL24 = ["mul.u24", "mul.i24", "mulhi.u24", "mulhi.i24"]
SHIFTS = ["shl", "lshr", "ashr"]
RANGES = [(0, 0), (-1, -1), (1, 1), (3, 3), (5, 5), (9, 9), (255, 255), (65535, 65535), (2**32 - 1, 2**32 - 1)]
RANGES += [(-16, 64), (-2048, 2047), (-4095, 4095), (-65536, 65535), (-(2**31), 2**31 - 1), (0, 2**32 - 1)]
Prices = Callable[[Probe], Price]


def shapes(width: int) -> Iterator[tuple[str, list[int]]]:
    """Each kind of constant, widest first, and awkward members of it."""
    top = 1 << width - 1
    yield "any", [0x9E3779B97F4A7C15F39CC0605CEDC835 % top | top >> 1]
    yield "pattern", [(2 * top - 1) // 3, (2 * top - 1) // 17, (top >> 2) - 4]
    yield "mask", [(top >> 2) - 1, (1 << width * 5 // 8) - 1]
    yield "all-but-one-bit", [~(top >> 2), ~(1 << width * 5 // 8)]
    yield "one-bit", [top >> 2, 1 << width * 5 // 8]
    for low, high in reversed(RANGES):
        if -top <= low and high < top:
            yield f"{low}..{high}", [low] if low == high else [value for value in (low + 3, high - 10) if value != 3]


def folds() -> Iterator[tuple[str, str, dict[str, int]]]:
    """Patterns that some machine does as one, each with a guard and with constants that meet it."""
    plain = ["(neg ?x)", "(not (xor ?x ?y))", "(and ?x (add ?x -1))", "(and ?x (neg ?x))", "(xor ?x (add ?x -1))"]
    plain += [f"({op} ?x (not ?y))" for op in ("and", "or", "xor")]
    plain += ["(add (mul ?x ?y) ?z)", "(sub ?z (mul ?x ?y))", "(rotl ?x ?n)", "(rotr ?x ?n)", "(shl 1 ?n)"]
    plain += ["(or ?x (shl 1 ?n))", "(xor ?x (shl 1 ?n))", "(and ?x (not (shl 1 ?n)))", "(and (lshr ?x ?n) 1)"]
    plain += ["(and ?x (not (shl -1 ?n)))", "(and ?x (add (shl 1 ?n) -1))", "(and (ctpop ?x) 1)"]
    plain += ["(eq (ctpop ?x) 1)", "(ne (ctpop ?x) 1)", "(ult (ctpop ?x) 2)", "(ult 1 (ctpop ?x))"]
    plain += ["(eq (and ?x ?y) 0)", "(ne (and ?x ?y) 0)", "(select (i1 ?c) ?x 0)", "(select (i1 ?c) 0 ?x)"]
    plain += [f"({op} ?x ({cast} (i32 ?y)))" for op in ("add", "sub") for cast in ("zext", "sext")]
    plain += [f"(mul ({cast} (i32 ?x)) ({cast} (i32 ?y)))" for cast in ("zext", "sext")]
    for test in COMPARISONS:
        rights = ["?y"] if test.startswith("u") else ["?y", "0"]
        plain += [f"(select ({test} ?x {right}) {arms})" for right in rights for arms in ("?a ?b", "0 ?b", "?a 0")]
        plain += [f"(sext ({test} ?x ?y))", f"(add ?z (zext ({test} ?x ?y)))"]
        yield f"(select ({test} ?x ?C) ?a ?b)", "(ule ?C 64)", {"?C": 37}
    yield from ((pattern, "", {}) for pattern in plain)
    by_constant = ["(rotl ?x ?C)", "(rotr ?x ?C)", "(ashr (shl ?x ?C) ?D)", "(lshr (shl ?x ?C) ?D)"]
    for shift in SHIFTS:
        by_constant += [f"({op} ?x ({shift} ?y ?C))" for op in ("add", "sub", "and", "or", "xor")]
        by_constant += [f"(neg ({shift} ?x ?C))", f"(not ({shift} ?x ?C))"]
        yield f"({shift} ?x (and ?n (sub width 1)))", "", {}
    yield from ((pattern, "", {"?C": 5, "?D": 6}) for pattern in by_constant)
    yield "(add ?x (shl ?y ?C))", "(ule ?C 3)", {"?C": 2}
    yield "(add (add ?x ?y) ?C)", "(ule ?C 64)", {"?C": 37}
    yield "(and (lshr ?x ?C) ?D)", "(mask ?D)", {"?C": 2, "?D": 31}
    yield "(and (lshr ?x ?C) 1)", "", {"?C": 5}
    yield "(shl (and ?x ?D) ?C)", "(mask ?D)", {"?C": 2, "?D": 31}


def expanded(term: Term, width: int, constants: dict[str, int]) -> Term:
    """Without the rule language's shorthands."""
    if isinstance(term, str):
        return str(constants.get(term, term))
    if term == ("sub", "width", "1"):
        return str(width - 1)
    op, *rest = (expanded(part, width, constants) for part in term)
    spelt: dict[Term, Term] = {"not": ("xor", *rest, "-1"), "neg": ("sub", "0", *rest)}
    spelt |= {"rotl": ("fshl", rest[0], *rest), "rotr": ("fshr", rest[0], *rest)}
    return spelt.get(op, (op, *rest))


def parts(term: Term) -> Iterator[Term]:
    """Each operation of a term on its own."""
    if isinstance(term, str) or str(term[0])[1:].isdigit():
        return

    def operand(at: int, part: Term) -> Term:
        if isinstance(part, str):
            return f"?v{at}" if part.startswith("?") else part
        return ("i1", f"?v{at}") if part[0] in COMPARISONS else part if str(part[0])[1:].isdigit() else f"?v{at}"

    yield (term[0], *(operand(at, part) for at, part in enumerate(term[1:])))
    for part in term[1:]:
        yield from parts(part)


def line(head: str, prices: dict[int, Price]) -> Iterator[str]:
    if prices:
        yield f"({head} {' '.join(f'(i{width} {size} {latency})' for width, (size, latency) in prices.items())})"


def worst(prices: list[Price]) -> Price:
    return Price(max(price.size for price in prices), max(price.latency for price in prices))


def with_constants(price: Prices, op: str, widths: list[int], building: dict[tuple[str, int], int]) -> Iterator[str]:
    """The kinds of constant that an instruction holds for less than it takes to build them."""
    rows: dict[str, dict[int, Price]] = {}
    operands = ("?x", "?y")[: 1 + op.startswith("fsh")]
    for width in widths:
        plain = price(Probe((op, *operands, "?z"), width))
        kinds = [("any", [5])] if op in [*SHIFTS, "fshl", "fshr"] else list(shapes(width))
        kinds = [kind for kind in kinds if width < 128 or kind[0] in ("any", "-16..64", "0..0")]
        kinds = [("any", [7, 10])] if op[1:] in ("div", "rem") else kinds
        for shape, members in kinds:
            own = worst([price(Probe((op, *operands, str(member)), width)) for member in members])
            wider = [row[width].size for name, row in rows.items() if width in row and contains(name, shape)]
            is_needed = own.size < min([plain.size + building[shape, width], *wider]) or op[1:] in ("div", "rem")
            if is_needed and own.size > 0:
                rows.setdefault(shape, {})[width] = own
    for shape, row in rows.items():
        yield from line(f"op {op} :with {shape}", row)


def contains(outer: str, inner: str) -> bool:
    if ".." not in outer or ".." not in inner:
        return outer == "any"
    (low, high), (start, end) = (map(int, shape.split("..")) for shape in (outer, inner))
    return low <= start and end <= high


def table(name: str, price: Prices) -> Iterator[str]:
    building: dict[tuple[str, int], int] = {}
    for width in WIDTHS:
        for shape, members in shapes(width):
            halves = 2 if width == 128 and ".." not in shape else 1
            held = [price(Probe(("hold", str(member)), min(max(width, 32), 64))).size for member in members]
            building[shape, width] = halves * max(held)
    listed: list[str] = []
    for shape in dict(shapes(128)):
        sizes = {width: Price(building[shape, width], 0) for width in WIDTHS if (shape, width) in building}
        wider = [other for other in listed if contains(other, shape)]
        is_cheaper = (all(sizes[w].size < building.get((other, w), 99) for other in wider) for w in sizes if w < 128)
        if any(is_cheaper):
            listed.append(shape)
            yield from line(f"constant {shape}", sizes)
    signatures: list[tuple[str, tuple[str, ...]]] = [(op, ("?x",)) for op in UNARY]
    signatures += [(op, ("?x", "?y", "?z")) for op in ("fshl", "fshr")]
    signatures += [
        (op, ("?x", "?y")) for op in INSTRUCTIONS + COMPARISONS + ORDERED + RARE + MUL24 * (name == "amdgpu")
    ]
    for op, operands in signatures:
        widths = [32] if op in MUL24 else WIDTHS[op == "bswap" :]
        truth = [1] * (op in ("and", "or", "xor", "eq", "ne"))
        yield from line(f"op {op}", {width: price(Probe((op, *operands), width)) for width in truth + widths})
        if op not in UNARY + RARE:
            yield from with_constants(price, op, widths, building)
    yield from line("op xor :with any", {1: price(Probe(("xor", "?x", "1"), 1))})
    yield from line("op select", {w: price(Probe(("select", ("i1", "?c"), "?x", "?y"), w)) for w in [1, *WIDTHS]})
    yield from line("op load", {64: price(Probe(("load", "?x"), 64))})
    for cast, to in product(("zext", "sext", "trunc"), [1, *WIDTHS]):
        sources = [width for width in [1, *WIDTHS] if (width > to if cast == "trunc" else width < to)]
        yield from line(f"op {cast} :to i{to}", {w: price(Probe((cast, (f"i{w}", "?x")), to)) for w in sources})
    for pattern, guard, constants in folds():
        row = {}
        for width in [64] if "i32" in pattern else WIDTHS[:-1]:
            term = expanded(parse(pattern), width, constants)
            own, apart = price(Probe(term, width)), sum(price(Probe(part, width)).size for part in parts(term))
            if own.size < apart or (pattern.count("(") == 1 and own.size == apart):
                row[width] = own
        yield from line(f"fold {pattern}{f' :if {guard}' if guard else ''}", row)
    for cast in ("zext", "sext"):
        high = "(trunc (i{1} (lshr (mul ({2} (i{0} ?x)) ({2} (i{0} ?y))) {0})))"
        row = {2 * width: price(Probe(parse(high.format(width, 2 * width, cast)), width)) for width in (32, 64)}
        yield from line(f"fold (trunc (lshr (mul ({cast} ?x) ({cast} ?y)) (width ?x)))", row)


def derive(name: str, machine: Machine) -> str:
    wanted: dict[Probe, Price] = {}
    # A first pass only collects the probes, so that they can all be measured at once.
    list(table(name, lambda probe: wanted.setdefault(probe, Price(0, 0))))
    prices = measure(machine, list(wanted))
    options = " ".join([f"-mtriple={machine.triple}", *machine.options])
    heading = f"; Written by scripts/targets/derive.py from `llc-22 {options}`"
    heading += f" and `llvm-mca-22 -mcpu={machine.scheduling_cpu}`."
    return "\n".join([heading, *table(name, prices.__getitem__)]) + "\n"


if __name__ == "__main__":
    for target, description in MACHINES.items():
        (Path(__file__).parents[2] / "targets" / f"{target}.target").write_text(derive(target, description))
