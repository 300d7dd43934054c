"""The prices of a machine's vector instructions, on as many lanes as fill 128 bits."""

from collections.abc import Callable, Iterator
from itertools import permutations

from probe import COMPARISONS, INSTRUCTIONS, Price, Probe, Term

LANE_WIDTHS = [8, 16, 32, 64]
UNARY = ["ctpop", "ctlz", "cttz", "bswap", "bitreverse", "abs"]
BINARY = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "ushl.sat", "sshl.sat"]
# The operators that are quite another instruction when their last operand is a constant.
IMMEDIATES = {"shl": 5, "lshr": 5, "ashr": 5, "fshl": 5, "fshr": 5, "udiv": 7, "sdiv": 7, "urem": 7, "srem": 7}
TEST = ("eq", "?x", "?y")
ONE = Price(1, 1)

Rows = Iterator[tuple[str, dict[int, Price]]]


def rows(measured: Callable[[Probe], Price]) -> Rows:
    """Each line's head and its prices. A truth value is a mask as wide as the lanes that were compared."""

    def price(term: Term, width: int, widest: int = 0) -> Price:
        return measured(Probe(term, width, 128 // max(width, widest)))

    def row(term: Term, widths: list[int] = LANE_WIDTHS) -> dict[int, Price]:
        return {width: price(term, width) for width in widths}

    def beyond_test(term: Term, width: int) -> Price:
        whole, test = price(term, width), price(("sext", TEST), width)
        return Price(max(whole.size - test.size, 0), max(whole.latency - test.latency, 0))

    yield "constant any", {8: Price(1, 0)}
    arities = dict.fromkeys(UNARY, 1) | dict.fromkeys(INSTRUCTIONS + BINARY, 2) | {"fshl": 3, "fshr": 3}
    for op, arity in arities.items():
        term = (op, *("?x", "?y", "?z")[:arity])
        masks = {1: ONE} if op in ("and", "or", "xor") else {}
        yield f"op {op}", masks | row(term, LANE_WIDTHS[1:] if op == "bswap" else LANE_WIDTHS)
        if op in IMMEDIATES:
            yield f"op {op} :with any", row((*term[:-1], str(IMMEDIATES[op])))
    for op in ("udiv", "sdiv", "urem", "srem"):
        yield f"op {op} :with one-bit", row((op, "?x", "8"))
    for op in COMPARISONS:
        yield f"op {op}", row(("sext", (op, "?x", "?y")))
    for op in ("ucmp", "scmp"):
        yield f"op {op}", row((op, "?x", "?y"))
    yield "op select", {width: beyond_test(("select", TEST, "?a", "?b"), width) for width in LANE_WIDTHS}
    casts: dict[tuple[str, int], dict[int, Price]] = {}
    for to in LANE_WIDTHS:
        casts["zext", to] = {1: beyond_test(("zext", TEST), to)}
        casts["sext", to] = {1: Price(0, 0)}
    for source, to in permutations(LANE_WIDTHS, 2):
        for op in ("zext", "sext") if source < to else ("trunc",):
            casts.setdefault((op, to), {})[source] = price((op, (f"i{source}", "?x")), to, source)
    for (op, to), prices in casts.items():
        yield f"op {op} :to i{to}", prices
    yield "op trunc :to i1", {8: Price(2, 2)}
    yield "fold (and ?x (not ?y))", row(("and", "?x", ("xor", "?y", "-1")))
    yield "fold (neg ?x)", row(("sub", "0", "?x"))
