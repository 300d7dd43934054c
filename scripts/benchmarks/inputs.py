"""Inputs of any size. Each is written to a file of its own, and is the same on every run."""

import random
from pathlib import Path

from measure import WORK

OPERATORS = ["+", "+", "^", "^", "&", "|", "-", "<<", ">>", "*"]


def written(name: str, lines: list[str]) -> Path:
    (WORK / name).write_text("\n".join(lines) + "\n")
    return WORK / name


def module(functions: int, length: int) -> Path:
    """Functions like unrolled hashes, with a load and a store every twenty instructions. Little can be saved."""
    rng, lines = random.Random(1), []
    for number in range(functions):
        lines.append(f"define i32 @f{number}(i32 noundef %a, i32 noundef %b, i32 noundef %c, ptr %p) {{")
        values = ["%a", "%b", "%c"]
        for at in range(length):
            op = rng.choice(["add", "sub", "mul"] if at % 2 else ["xor", "xor", "xor", "or", "shl", "lshr"])
            right = rng.choice([*values[-12:-2], str(rng.getrandbits(31))])
            text = f"{op} i32 {values[-1]}, {rng.randrange(1, 12) if 'sh' in op else right}"
            if at % 20 == 19:
                text = f"load volatile i32, ptr %p\n  store volatile i32 {values[-1]}, ptr %p"
            lines.append(f"  %v{at} = {text}")
            values.append(f"%v{at}")
        lines.append(f"  ret i32 {values[-1]}\n}}")
    return written(f"hashes-{functions}-{length}.ll", lines)


def expression(rng: random.Random, depth: int) -> str:
    if depth == 0:
        return rng.choice("xyz")
    op = rng.choice(OPERATORS)
    if op in ("<<", ">>"):
        right = str(rng.randrange(1, 31))
    else:
        right = expression(rng, rng.randrange(depth)) if rng.random() < 0.6 else hex(rng.getrandbits(12))
    return f"({expression(rng, depth - 1)} {op} {right})"


def expressions(count: int) -> Path:
    rng = random.Random(2)
    return written(f"expressions-{count}.txt", [expression(rng, 3) for _ in range(count)])


def bad_lines(count: int) -> Path:
    return written(f"bad-{count}.txt", [f"(x + {number} ) & )" for number in range(count)])


def c_file(functions: int) -> Path:
    """Every tenth function has a loop that one instruction can replace."""
    rng, lines = random.Random(3), []
    for number in range(functions):
        body = f"return {expression(rng, 4)};"
        if number % 10 == 0:
            body = f"unsigned n = {number}; for (int i = 0; i < 32; i++) n += x >> i & 1; return n;"
        lines.append(f"unsigned f{number}(unsigned x, unsigned y, unsigned z) {{ {body} }}")
    return written(f"functions-{functions}.c", lines)


def rules(count: int) -> Path:
    lines = [
        f"(rule r{n} (sub (xor (add ?x {n}) ?y) (or (add ?x {n}) ?y)) (sub 0 (and (add ?x {n}) ?y)))"
        for n in range(count)
    ]
    return written(f"rules-{count}.rules", lines)
