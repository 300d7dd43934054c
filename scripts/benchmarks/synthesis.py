"""SyGuS tasks beside cvc5, which is the `cvc5` package of pip. Each folder in $SYGUS_TASKS adds a set of tasks."""

import json
import os
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

from measure import BITSAT, WORK, optimize, run, table
from page import bars

SECONDS = 3
COUNT = 10
BITS = 32
WORD = f"(_ BitVec {BITS})"
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "bvand": int.__and__,
    "bvor": int.__or__,
    "bvxor": int.__xor__,
    "bvadd": int.__add__,
    "bvsub": int.__sub__,
    "bvmul": int.__mul__,
    "bvshl": int.__lshift__,
    "bvlshr": int.__rshift__,
}
CVC5 = """
import sys, cvc5
solver = cvc5.Solver(cvc5.TermManager())
solver.setOption("sygus", "true")
parser = cvc5.InputParser(solver)
parser.setFileInput(cvc5.InputLanguage.SYGUS_2_1, sys.argv[1])
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()))
"""


def hidden(rng: random.Random, operators: int, leaves: list[list[int]], amount: int) -> list[int]:
    """The values of a random term on some samples."""
    if operators == 0:
        return rng.choice(leaves)
    name = rng.choice(list(OPERATORS))
    is_shift = "sh" in name
    on_the_left = operators - 1 if is_shift else rng.randrange(operators)
    left = hidden(rng, on_the_left, leaves, amount)
    right = [amount] * len(left) if is_shift else hidden(rng, operators - 1 - on_the_left, leaves, amount)
    values = [OPERATORS[name](a, b) % 2**BITS for a, b in zip(left, right, strict=True)]
    is_idle = values in (left, right, *leaves) or len(set(values)) < len(values) // 2
    return hidden(rng, operators, leaves, amount) if is_idle else values


def generated(operators: int) -> list[Path]:
    rng, paths = random.Random(operators), []
    for number in range(COUNT):
        xs, ys = ([rng.getrandbits(BITS) for _ in range(20)] for _ in range(2))
        amount = rng.randrange(1, 12)
        results = hidden(rng, operators, [xs, ys], amount)
        patterns = " ".join(f"({name} S S)" for name in OPERATORS)
        lines = [
            "(set-logic BV)",
            f"(synth-fun f ((x {WORD}) (y {WORD})) {WORD} ((S {WORD})) ((S {WORD} (x y #x{amount:08x} {patterns}))))",
            *(f"(constraint (= (f #x{x:08x} #x{y:08x}) #x{z:08x}))" for x, y, z in zip(xs, ys, results, strict=True)),
            "(check-synth)",
        ]
        paths.append(WORK / f"task-{operators}-{number}.sl")
        paths[-1].write_text("\n".join(lines))
    return paths


def attempt(task: Path, *command: str | Path) -> tuple[float, str]:
    """The CPU seconds, and what was printed if there is an answer in time."""
    result = run("prlimit", f"--cpu={SECONDS + 1}", *command, task, codes=(0, 2, 3, -9))
    return min(result.cpu, SECONDS), result.said if result.cpu <= SECONDS and "(define-fun" in result.said else ""


def synthesis(files: list[Path]) -> None:
    sets = {f"examples of {operators} operators": generated(operators) for operators in (3, 5, 7, 9)}
    for folder in filter(None, os.environ.get("SYGUS_TASKS", "").split(":")):
        sets[Path(folder).name] = sorted(Path(folder).glob("*.sl"))
    rows: list[list[object]] = []
    plotted = []
    for name, tasks in sets.items():
        ours = [attempt(task, BITSAT, "synthesize", "-j1") for task in tasks]
        # These two spend the whole limit on many tasks, so they get a sample of a large set.
        sample = tasks[:: -(-len(tasks) // 45)]
        bounded = [attempt(task, BITSAT, "synthesize", "-j1", "--minimal") for task in sample]
        theirs = [attempt(task, sys.executable, "-c", CVC5) for task in sample]
        solved = [sum(bool(said) for _, said in each) for each in (ours, theirs)]
        shortest = sum(bool(re.search("(?m)^minimal", said)) for _, said in bounded)
        seconds = [sum(cpu for cpu, _ in each) / len(each) for each in (ours, theirs)]
        of_all, of_sample = f" of {len(tasks)}", f" of {len(sample)}"
        rows.append(
            [name, f"{solved[0]}{of_all}", seconds[0], f"{shortest}{of_sample}", f"{solved[1]}{of_sample}", seconds[1]]
        )
        plotted.append((name, 100 * solved[0] / len(tasks), 100 * solved[1] / len(sample)))
    table("Synthesis", "Tasks | Solved | Mean CPU seconds | Proved shortest | cvc5 solves | Its mean CPU seconds", rows)
    bars("synthesis.svg", f"SyGuS tasks solved in {SECONDS} CPU seconds", ("bitsat", "cvc5"), plotted)

    rows = []
    for file in files[:2]:
        cpu = optimize(file, "--minimal", "--report", WORK / "bounds.json").cpu
        results = json.loads((WORK / "bounds.json").read_text())["results"]
        rows.append([file.name, len(results), sum(each["bound"].startswith("minimal") for each in results), cpu])
    table("Lower bounds", "File | Functions | Proved minimal | CPU seconds", rows)
