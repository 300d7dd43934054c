"""Prints the figures in docs/, beside opt-22 -O2 from the same run. Needs llvm-22 and clang-22."""

import argparse
import random
import re
import shutil
from pathlib import Path

from experts import experts
from machines import targets
from measure import BITSAT, WORK, costs, llvm, optimize, run, table
from mixed import mixed
from native import native
from real import real

SETTINGS = [
    ["--effort=rules"],
    ["--effort=quick"],
    ["--effort=normal"],
    ["--effort=quick", "--prover=any"],
    ["--effort=normal", "--prover=any"],
]


def quality(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        reference, theirs = llvm(file), costs(WORK / "llvm.ll")
        given = costs(file)
        theirs = given | theirs
        rows.append([file.name, "input", sum(given.values()), *[""] * 6])
        rows.append(
            ["", "opt -O2", sum(theirs.values()), "", "", "", reference.seconds, "", round(reference.mebibytes)]
        )
        for options in SETTINGS:
            result, ours = optimize(file, *options), costs(WORK / "out.ll")
            cheaper, dearer = (sum(sign * (ours[name] - theirs[name]) > 0 for name in ours) for sign in (-1, 1))
            share, ratio = sum(ours.values()) / max(sum(theirs.values()), 1), result.seconds / reference.seconds
            cost = [sum(ours.values()), share, cheaper, dearer]
            rows.append(["", " ".join(options), *cost, result.seconds, ratio, round(result.mebibytes)])
    heading = "File | By | Cost | Over LLVM's | Functions cheaper | Dearer | Seconds | Over LLVM's | Peak MiB"
    table("Cost and time", heading, rows)


def speed(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        reference, one = llvm(file).seconds, optimize(file, "-j1").seconds
        alone = (WORK / "out.ll").read_bytes()
        two = optimize(file, "-j2").seconds
        is_same = alone == (WORK / "out.ll").read_bytes()
        shutil.rmtree(WORK / "cache", ignore_errors=True)
        warm = optimize(file, "--cache", WORK / "cache", repeats=3).seconds
        rows.append([file.name, one, two, one / two, "yes" if is_same else "NO", warm, warm / reference])
    table(
        "Threads and the cache",
        "File | One thread, s | Two, s | Ratio | Same output | Warm cache, s | Over LLVM's",
        rows,
    )
    start_up = run(BITSAT, "optimize", "-e", "(x | y) - (x & y)", repeats=20).seconds
    print(f"\nOne expression, start to end: {1000 * start_up:.0f} ms")
    print(run("cargo", "bench", "--quiet", "--bench=throughput").said, end="")


def proofs(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        optimize(file)
        for prover in ("--prover=any", "--prover=z3"):
            result = run(BITSAT, "verify", file, WORK / "out.ll", prover)
            rows.append([f"verify {file.name} {prover}", result.said.splitlines()[-1], result.seconds])
    result = run(BITSAT, "prove")
    table("Proofs", "Command | Result | Seconds", [*rows, ["prove", result.said.splitlines()[-1], result.seconds]])


def discovery(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        result = run(BITSAT, "discover", file, "-o", WORK / "found.json")
        totals = []
        for options in (["--effort=quick"], ["--effort=quick", f"--rules={WORK / 'found.json'}"], []):
            optimize(file, *options)
            totals.append(sum(costs(WORK / "out.ll").values()))
        rows.append([file.name, "; ".join(result.said.splitlines()[-2:]), result.seconds, *totals])
    table("Discovery", "File | Result | Seconds | Cost at quick | With the rules | At normal", rows)


def generated(functions: int, length: int) -> Path:
    """Functions like unrolled hashes, with a load and a store every twenty instructions."""
    rng, lines = random.Random(1), []
    for number in range(functions):
        lines.append(f"define i32 @f{number}(i32 noundef %a, i32 noundef %b, i32 noundef %c, ptr %p) {{")
        values = ["%a", "%b", "%c"]
        for at in range(length):
            op = rng.choice(["add", "add", "xor", "xor", "and", "or", "sub", "shl", "lshr", "mul"])
            right = rng.choice([*values[-12:], str(rng.getrandbits(31))])
            text = f"{op} i32 {values[-1]}, {rng.randrange(1, 31) if 'sh' in op else right}"
            if at % 20 == 19:
                text = f"load volatile i32, ptr %p\n  store volatile i32 {values[-1]}, ptr %p"
            lines.append(f"  %v{at} = {text}")
            values.append(f"%v{at}")
        lines.append(f"  ret i32 {values[-1]}\n}}")
    (WORK / "generated.ll").write_text("\n".join(lines) + "\n")
    return WORK / "generated.ll"


def scaling(_: list[Path]) -> None:
    rows: list[list[object]] = []
    for functions, length in ((10, 200), (100, 200), (1, 10_000)):
        result = optimize(generated(functions, length))
        rows.append([functions, length, result.seconds, round(result.mebibytes), llvm(WORK / "generated.ll").seconds])
    table("Scaling", "Functions | Instructions in each | Seconds | Peak MiB | opt -O2, s", rows)


if __name__ == "__main__":
    in_order = (quality, speed, proofs, targets, native, experts, mixed, discovery, scaling, real)
    sections = {each.__name__: each for each in in_order}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, help="LLVM files; by default, corpus/idioms.ll and corpus/missed.ll"
    )
    parser.add_argument("--only", choices=sections, action="append", help="one section; may repeat")
    arguments = parser.parse_args()
    corpus = Path(__file__).parents[2] / "corpus"
    print(re.findall(r"LLVM version \S+", run("opt-22", "--version").said)[0])
    for name in arguments.only or sections:
        sections[name](arguments.files or [corpus / "idioms.ll", corpus / "missed.ll"])
