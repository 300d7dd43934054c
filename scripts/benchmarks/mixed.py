"""Mixed boolean-arithmetic, as obfuscators make it: small terms in disguise, and long sums of products."""

import itertools
import json
import random
from pathlib import Path
from typing import NamedTuple

from measure import GENERIC, WORK, optimize, table

COUNT = 100
DISGUISES = {
    "+": ["2 * ({0} | {1}) - ({0} ^ {1})", "({0} & {1}) + ({0} | {1})", "{0} - ~{1} - 1"],
    "-": ["({0} & ~{1}) - (~{0} & {1})", "~(~{0} + {1})", "({0} ^ -{1}) + 2 * ({0} & -{1})"],
    "^": ["{0} + {1} - 2 * ({0} & {1})", "({0} | {1}) - ({0} & {1})"],
    "&": ["({0} | {1}) - ({0} ^ {1})", "{0} - ({0} & ~{1})"],
    "|": ["({0} ^ {1}) + ({0} & {1})", "{0} + {1} - ({0} & {1})"],
    "*": ["({0} & {1}) * ({0} | {1}) + ({0} & ~{1}) * (~{0} & {1})"],
}


class Case(NamedTuple):
    disguised: str
    plain: str


def nested(rng: random.Random, operators: int) -> Case:
    if operators == 0:
        name = rng.choice("abcde")
        return Case(name, name)
    on_the_left = rng.randrange(operators)
    left, right = nested(rng, on_the_left), nested(rng, operators - 1 - on_the_left)
    operator = rng.choice(list(DISGUISES))
    disguised = rng.choice(DISGUISES[operator]).format(left.disguised, right.disguised)
    return Case(f"({disguised})", f"({left.plain} {operator} {right.plain})")


def minterms(name: str, other: str, third: str) -> list[str]:
    """Four terms that add up to `name`."""
    signs = itertools.product(["", "~"], repeat=2)
    return [f"({name} & {first}{other} & {second}{third})" for first, second in signs]


def products(rng: random.Random) -> Case:
    """One product, and two that cancel, each multiplied out over minterms."""
    x, y, z, v, w = rng.sample("abcde", 5)
    factor = rng.getrandbits(63)
    terms = [f"{left} * {right}" for left in minterms(x, y, z) for right in minterms(y, z, v)]
    terms += [f"{factor} * {left} * ({v} | {w})" for left in minterms(z, x, w)]
    parts_of_or = [f"({v} ^ {w})", f"({v} & {w})"]
    terms += [f"-{factor} * {left} * {right}" for left in minterms(z, y, v) for right in parts_of_or]
    rng.shuffle(terms)
    return Case(" + ".join(terms), f"{x} * {y}")


def solved(lines: list[str]) -> tuple[list[dict[str, int]], float]:
    """The report's results, and the seconds on one thread."""
    (WORK / "mixed.txt").write_text("\n".join(lines) + "\n")
    report = WORK / "mixed.json"
    options = [GENERIC, "--width=64", "-j1", f"--report={report}"]
    seconds = optimize(WORK / "mixed.txt", *options, output="out.txt").seconds
    return json.loads(report.read_text())["results"], seconds


def mixed(_: list[Path]) -> None:
    rng = random.Random(1)
    kinds = {
        "nested": [nested(rng, rng.randrange(2, 7)) for _ in range(COUNT)],
        "products": [products(rng) for _ in range(COUNT)],
    }
    rows: list[list[object]] = []
    for kind, cases in kinds.items():
        plain, _seconds = solved([case.plain for case in cases])
        ours, seconds = solved([case.disguised for case in cases])
        reached = sum(found["cost_after"] <= goal["cost_before"] for found, goal in zip(ours, plain, strict=True))
        rows.append([kind, sum(found["cost_before"] for found in ours) // COUNT, reached, seconds / COUNT])
    table("Mixed boolean-arithmetic", f"Kind | Mean cost | Of {COUNT}, as cheap as the plain term | Seconds each", rows)
