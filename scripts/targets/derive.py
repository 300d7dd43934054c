#!/usr/bin/env python3
"""Writes the prices in targets/, under each file's first form, from what llc-22 and llvm-mca-22 make of small terms.

usage: derive.py [TARGET...]
"""

import sys
from collections.abc import Callable, Iterator
from itertools import product
from statistics import mean
from typing import NamedTuple

import vectors
from probe import COMPARISONS, INSTRUCTIONS, TARGETS, Machine, Price, Probe, Term, machines_of, measure, parse

HEADING = "; The rest is written by scripts/targets/derive.py, from what llc and llvm-mca make of this machine."
WIDTHS = [8, 16, 32, 64, 128]
UNARY = ["ctpop", "ctlz", "cttz", "bswap", "bitreverse", "abs"]
ORDERED = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]
RARE = ["ucmp", "scmp", "ushl.sat", "sshl.sat"] + [f"{s}{op}.overflow" for s in "us" for op in ("add", "sub", "mul")]
MUL24 = ["mul.u24", "mul.i24", "mulhi.u24", "mulhi.i24"]
BIT_INSTRUCTIONS = {"pdep": [32, 64], "pext": [32, 64], "crc32c.8": [32], "crc32c.16": [32], "crc32c.32": [32]}
SHIFTS = ["shl", "lshr", "ashr"]
RANGES = [(0, 0), (-1, -1), (1, 1), (3, 3), (5, 5), (9, 9), (255, 255), (65535, 65535), (2**32 - 1, 2**32 - 1)]
RANGES += [(-16, 64), (-2048, 2047), (-4095, 4095), (-65536, 65535), (-(2**31), 2**31 - 1), (0, 2**32 - 1)]
THUMB_RANGES = [(0, 255), (-255, 255), (0, 65535)]
DIVISIONS = ["udiv", "sdiv", "urem", "srem"]
# A divider takes tens of cycles, so a few more instructions are a gain even where size is the aim.
LEAST_FOR_A_DIVISION = 4
NARROW_TO_WIDE = WIDTHS[:-1]
Prices = Callable[[Probe], Price]
Row = dict[int, Price]


def shapes(machine: Machine, width: int) -> dict[str, list[int]]:
    """Each kind of constant, widest first, and awkward members of it."""
    top = 1 << width - 1
    middle = 1 << width * 5 // 8
    kinds = {"any": [0x9E3779B97F4A7C15F39CC0605CEDC835 % top | top >> 1]}
    ranges = RANGES
    if machine.triple.startswith("thumb"):
        ranges = sorted(RANGES + THUMB_RANGES, key=lambda bounds: bounds[1] - bounds[0])
        if width >= 32:
            kinds["byte"] = [0xB5 << width - 13, (2 * top - 1) // 0xFF * 0xB5, (2 * top - 1) // 0xFFFF * 0xB5]
            kinds["inverted-byte"] = [~member for member in kinds["byte"]]
    kinds["pattern"] = [(2 * top - 1) // 3, (2 * top - 1) // 17, (top >> 2) - 4]
    kinds["mask"] = [(top >> 2) - 1, middle - 1]
    kinds["all-but-one-bit"] = [~(top >> 2), ~middle]
    kinds["one-bit"] = [top >> 2, middle]
    if width == 64 and machine.register_bits == 32:
        # The members so far leave the low register alone.
        for shape, member in (("mask", (1 << 20) - 1), ("all-but-one-bit", ~(1 << 20)), ("one-bit", 1 << 20)):
            kinds[shape].append(member)
    for low, high in reversed(ranges):
        if -top <= low and high < top:
            kinds[f"{low}..{high}"] = [low] if low == high else [value for value in (low + 3, high - 10) if value != 3]
    return kinds


class Fold(NamedTuple):
    """A pattern that some machine does as one."""

    pattern: str
    guard: str = ""
    # Constants that meet the guard, for `?C` and `?D`.
    constants: tuple[int, int] = (5, 6)


def arithmetic_folds() -> Iterator[Fold]:
    patterns = ["(neg ?x)", "(not (xor ?x ?y))", "(and ?x (add ?x -1))", "(and ?x (neg ?x))", "(xor ?x (add ?x -1))"]
    patterns += [f"({op} ?x (not ?y))" for op in ("and", "or", "xor")]
    patterns += ["(add (mul ?x ?y) ?z)", "(sub ?z (mul ?x ?y))", "(and (ctpop ?x) 1)"]
    patterns += [f"({op} ?x ({cast} (i32 ?y)))" for op in ("add", "sub") for cast in ("zext", "sext")]
    patterns += [f"(mul ({cast} (i32 ?x)) ({cast} (i32 ?y)))" for cast in ("zext", "sext")]
    yield from map(Fold, patterns)
    yield Fold("(add (add ?x ?y) ?C)", "(ule ?C 64)", (37, 0))
    yield Fold("(add (add ?x (shl ?y ?D)) ?C)", "(and (ule ?C 64) (ule ?D 3))", (37, 2))
    yield Fold("(add (shl ?x ?D) ?C)", "(and (ule ?C 64) (ule ?D 3))", (37, 2))


def shift_folds() -> Iterator[Fold]:
    patterns = ["(rotl ?x ?n)", "(rotr ?x ?n)", "(rotl ?x ?C)", "(rotr ?x ?C)", "(shl 1 ?n)"]
    patterns += ["(or ?x (shl 1 ?n))", "(xor ?x (shl 1 ?n))", "(and ?x (not (shl 1 ?n)))", "(and (lshr ?x ?n) 1)"]
    patterns += ["(and ?x (not (shl -1 ?n)))", "(and ?x (add (shl 1 ?n) -1))", "(and (lshr ?x ?C) 1)"]
    patterns += ["(ashr (shl ?x ?C) ?D)", "(lshr (shl ?x ?C) ?D)"]
    for shift in SHIFTS:
        patterns += [f"({op} ?x ({shift} ?y ?C))" for op in ("add", "sub", "and", "or", "xor")]
        patterns += [f"(neg ({shift} ?x ?C))", f"(not ({shift} ?x ?C))", f"({shift} ?x (and ?n (sub width 1)))"]
    yield from map(Fold, patterns)
    yield Fold("(add ?x (shl ?y ?C))", "(ule ?C 3)", (2, 0))
    yield Fold("(and (lshr ?x ?C) ?D)", "(mask ?D)", (2, 31))
    yield Fold("(shl (and ?x ?D) ?C)", "(mask ?D)", (2, 31))


def comparison_folds() -> Iterator[Fold]:
    patterns = ["(eq (ctpop ?x) 1)", "(ne (ctpop ?x) 1)", "(ult (ctpop ?x) 2)", "(ult 1 (ctpop ?x))"]
    patterns += ["(select (i1 ?c) ?x 0)", "(select (i1 ?c) 0 ?x)"]
    for test in ("eq", "ne"):
        for mask in ("?y", "(shl 1 ?n)", "(shl 1 (and ?n (sub width 1)))"):
            patterns += [f"({test} (and ?x {mask}) 0)", f"(select ({test} (and ?x {mask}) 0) ?a ?b)"]
        patterns += [f"({test} (and ?x ?y) ?y)", f"(select ({test} (and ?x ?y) ?y) ?a ?b)"]
        yield from (Fold(f"({test} ({remainder} ?x ?C) 0)", "", (18, 0)) for remainder in ("urem", "srem"))
    for test in COMPARISONS:
        rights = ["?y"] if test.startswith("u") else ["?y", "0"]
        patterns += [f"(select ({test} ?x {right}) {arms})" for right in rights for arms in ("?a ?b", "0 ?b", "?a 0")]
        patterns += [f"(sext ({test} ?x ?y))", f"(add ?z (zext ({test} ?x ?y)))", f"(sub ?z (zext ({test} ?x ?y)))"]
    yield from map(Fold, patterns)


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


def line(head: str, row: Row) -> Iterator[str]:
    cells = [f"(i{width} {size} {latency}{' call' * is_call})" for width, (size, latency, is_call) in row.items()]
    if cells:
        yield f"({head} {' '.join(cells)})"


def worst(*prices: Price) -> Price:
    sizes, latencies, calls = zip(*prices, strict=True)
    return Price(max(sizes), max(latencies), any(calls))


def contains(outer: str, inner: str) -> bool:
    """Whether one kind of constant has all of another."""
    if ".." not in outer or ".." not in inner:
        return outer == "any"
    (low, high), (start, end) = (map(int, shape.split("..")) for shape in (outer, inner))
    return low <= start and end <= high


class Table:
    """The lines of one machine's file."""

    def __init__(self, machine: Machine, price: Prices) -> None:
        self.machine = machine
        self.price = price
        self.building = {
            (shape, width): max(self.building_size(member, width) for member in members)
            for width in WIDTHS
            for shape, members in shapes(machine, width).items()
        }

    def lines(self) -> Iterator[str]:
        yield from self.constants()
        yield from self.operators()
        yield from self.casts()
        yield from self.folds()
        # A machine that has no such load puts the word together from its bytes.
        if self.machine.triple and self.price(Probe(("unaligned", "?x"), self.machine.register_bits)).size > 3:
            yield "(aligned-words)"
        if self.machine.has_vectors:
            lines = [text for head, row in vectors.rows(self.price) for text in line(head, row)]
            yield "\n  ".join(["(vectors", *lines]) + ")"

    def building_size(self, constant: int, width: int) -> int:
        """What it takes to put a constant in as many registers as it needs."""
        bits = min(max(width, 32), self.machine.register_bits)
        pieces = {(constant >> low) % (1 << bits) for low in range(0, width, bits)}
        return sum(self.price(Probe(("hold", str(piece)), bits)).size for piece in pieces)

    def constants(self) -> Iterator[str]:
        """The kinds that are cheaper to build than every wider kind."""
        listed: list[str] = []
        for shape in shapes(self.machine, 128):
            row = {width: Price(self.building[shape, width], 0) for width in WIDTHS if (shape, width) in self.building}
            wider = [other for other in listed if contains(other, shape)]
            for width in row.keys() - {128}:
                if all(row[width].size < self.building.get((other, width), 99) for other in wider):
                    listed.append(shape)
                    yield from line(f"constant {shape}", row)
                    break

    def operation(self, term: Term, width: int) -> Price:
        """A truth value is mostly wanted as flags, for a branch or a select. So a way to get it into a register
        without them, as a shift does for a sign, is no cheaper than a test for zero."""
        price = self.price(Probe(term, width))
        if term[0] in COMPARISONS and width > 1:
            return worst(price, self.price(Probe(("eq", "?x", "0"), 32)))
        if term[0] in DIVISIONS and term[-1] == "?y":
            return worst(price, Price(LEAST_FOR_A_DIVISION, 0))
        return price

    def operators(self) -> Iterator[str]:
        binary = INSTRUCTIONS + COMPARISONS + ORDERED + RARE + (MUL24 if self.machine.triple == "amdgcn" else [])
        arities = dict.fromkeys(UNARY, 1) | {"fshl": 3, "fshr": 3} | dict.fromkeys(binary, 2)
        for op, arity in arities.items():
            widths = [32] if op in MUL24 else WIDTHS[1:] if op == "bswap" else WIDTHS
            truth = [1] if op in ("and", "or", "xor", "eq", "ne") else []
            term = (op, *("?x", "?y", "?z")[:arity])
            yield from line(f"op {op}", {width: self.operation(term, width) for width in truth + widths})
            if op not in UNARY + RARE:
                yield from self.immediates(term, widths, ":with")
            if op in ("sub", "ult", "ule", "slt", "sle"):
                yield from self.immediates(term, widths, ":first")
        if "-mcpu=x86-64-v3" in self.machine.options:
            for op, widths in BIT_INSTRUCTIONS.items():
                yield from line(f"op {op}", {width: self.price(Probe((op, "?x", "?y"), width)) for width in widths})
        yield from line("op xor :with any", {1: self.price(Probe(("xor", "?x", "1"), 1))})
        select = ("select", ("i1", "?c"), "?x", "?y")
        yield from line("op select", {width: self.price(Probe(select, width)) for width in [1, *WIDTHS]})
        yield from line("op load", {64: self.price(Probe(("load", "?x"), 64))})

    def immediate_kinds(self, op: str, width: int) -> dict[str, list[int]]:
        if op in [*SHIFTS, "fshl", "fshr"]:
            return {"any": [5]}
        if op in DIVISIONS:
            return {"any": [7, 10], "one-bit": [8]}
        kinds = shapes(self.machine, width)
        return {shape: kinds[shape] for shape in ("any", "-16..64", "0..0")} if width == 128 else kinds

    def immediates(self, term: tuple[str, ...], widths: list[int], key: str) -> Iterator[str]:
        """The kinds of constant that an instruction holds, first or last, for less than it takes to build them."""
        op = term[0]
        rows: dict[str, Row] = {}
        for width in widths:
            plain = self.operation(term, width)
            for shape, members in self.immediate_kinds(op, width).items():
                terms = [(op, str(one), *term[2:]) if key == ":first" else (*term[:-1], str(one)) for one in members]
                own = worst(*(self.operation(one, width) for one in terms))
                # The samples may be spared a call that other members are not.
                if plain.is_call and op in ["mul", *DIVISIONS] and len(members) > 1 and shape != "one-bit":
                    own = own._replace(is_call=True)
                rivals = [row[width].size for name, row in rows.items() if width in row and contains(name, shape)]
                # A back end never divides by a constant, whatever that would cost. WebAssembly has no register to keep
                # a constant in, so it pays at each use.
                if op not in DIVISIONS and self.machine.triple != "wasm32":
                    rivals.append(plain.size + self.building[shape, width])
                if own.size > 0 and all(own.size < rival for rival in rivals):
                    rows.setdefault(shape, {})[width] = own
        for shape, row in rows.items():
            yield from line(f"op {op} {key} {shape}", row)

    def cast(self, op: str, source: int, to: int) -> Price:
        """A truth value is flags, as in `operation`: making one is a test, and widening one is priced after a test."""
        alone = self.price(Probe((op, (f"i{source}", "?x")), to))
        if to == 1:
            return worst(alone, self.price(Probe(("eq", "?x", "0"), 32)))
        if source == 1:
            test = ("eq", ("i32", "?x"), ("i32", "?y"))
            extra = self.price(Probe((op, test), to)).size - self.price(Probe(test, 32)).size
            return worst(alone, Price(extra, 0))
        return alone

    def casts(self) -> Iterator[str]:
        for op, to in product(("zext", "sext", "trunc"), [1, *WIDTHS]):
            sources = [width for width in [1, *WIDTHS] if (width > to if op == "trunc" else width < to)]
            yield from line(f"op {op} :to i{to}", {source: self.cast(op, source, to) for source in sources})

    def folds(self) -> Iterator[str]:
        for pattern, guard, (first, second) in [*arithmetic_folds(), *shift_folds(), *comparison_folds()]:
            row = {}
            for width in [64] if "i32" in pattern else NARROW_TO_WIDE:
                term = expanded(parse(pattern), width, {"?C": first, "?D": second})
                own = self.operation(term, width)
                apart = sum(self.price(Probe(part, width)).size for part in parts(term))
                # One operator alone still holds its constant, or reads an operand twice.
                is_single = pattern.count("(") == 1
                if own.size < apart or (is_single and own.size == apart):
                    row[width] = own
            yield from line(f"fold {pattern}{f' :if {guard}' if guard else ''}", row)
        for cast in ("zext", "sext"):
            row = {}
            for half in (32, 64):
                product_term = f"(mul ({cast} (i{half} ?x)) ({cast} (i{half} ?y)))"
                row[2 * half] = self.price(Probe(parse(f"(trunc (i{2 * half} (lshr {product_term} {half})))"), half))
            yield from line(f"fold (trunc (lshr (mul ({cast} ?x) ({cast} ?y)) (width ?x)))", row)
        # A shift whose high bits are cut off need not clear the rest of its register first.
        field = self.price(Probe(parse("(trunc (i16 (lshr ?x 5)))"), 8))
        yield from line("fold (i8 (trunc (lshr ?x ?C))) :if (ule ?C 8)", {16: field})


def typical(*prices: Price) -> Price:
    """The mean, rounded."""
    sizes, latencies, calls = zip(*prices, strict=True)
    return Price(int(mean(sizes) + 0.5), int(mean(latencies) + 0.5), any(calls))


def derive(machines: list[Machine]) -> str:
    """The prices of one machine, or those that are typical of several."""
    common = machines[0] if len(machines) == 1 else Machine("", [], None, 64, has_vectors=True)
    wanted: dict[Probe, Price] = {}
    # A first pass only collects the probes, so that they can all be measured at once.
    list(Table(common, lambda probe: wanted.setdefault(probe, Price(0, 0))).lines())
    measured = [measure(each, [one for one in wanted if each.has_vectors or not one.lanes]) for each in machines]
    table = Table(common, lambda probe: typical(*(prices[probe] for prices in measured if probe in prices)))
    return "\n".join([HEADING, *table.lines()]) + "\n"


if __name__ == "__main__":
    for name in sys.argv[1:] or [file.stem for file in TARGETS.glob("*.target") if file.stem != "generic"]:
        file = TARGETS / f"{name}.target"
        file.write_text(file.read_text().split(HEADING)[0] + derive(machines_of(name)))
