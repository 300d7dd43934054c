"""Prints the figures in docs/, beside opt-22 -O2 from the same run. Needs llvm-22 and clang-22."""

import argparse
import re
import shutil
from pathlib import Path

import page
from experts import experts
from machines import targets
from measure import BITSAT, GENERIC, WORK, costs, llvm, optimize, run, table
from mixed import mixed
from native import native
from real import patches, real
from soundness import campaigns, pairs
from sweep import sweep
from synthesis import synthesis

SETTINGS = [
    ["--effort=rules"],
    ["--effort=quick"],
    ["--effort=normal"],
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
            result, ours = optimize(file, GENERIC, *options), costs(WORK / "out.ll")
            cheaper, dearer = (sum(sign * (ours[name] - theirs[name]) > 0 for name in ours) for sign in (-1, 1))
            share, ratio = sum(ours.values()) / max(sum(theirs.values()), 1), result.seconds / reference.seconds
            cost = [sum(ours.values()), share, cheaper, dearer]
            rows.append(["", f"`{' '.join(options)}`", *cost, result.seconds, ratio, round(result.mebibytes)])
    heading = "File | By | Cost | Over LLVM's | Functions cheaper | Dearer | Seconds | Over LLVM's | Peak MiB"
    table("Cost and time", heading, rows)


def parts(files: list[Path]) -> None:
    """What each part of the optimizer adds, by turning it off."""
    settings = [[], *([f"--without={part}"] for part in ("rules", "guards", "forms", "detours"))]
    rows: list[list[object]] = []
    for file in files:
        for effort in ("rules", "normal"):
            totals = []
            for options in settings:
                optimize(file, GENERIC, f"--effort={effort}", *options)
                totals.append(sum(costs(WORK / "out.ll").values()))
            rows.append([file.name, effort, *totals])
    heading = "File | Effort | With all | No rules | No known-bits guards | One form at a time | No rules on guesses"
    table("What each part adds", heading, rows)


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
    rates = re.findall(
        r"(?m)^(i\d+): (\S+) million .*: (\d+) times", run("cargo", "bench", "--quiet", "--bench=throughput").said
    )
    table("Throughput", "Width | Million candidates a second | Over the interpreter's", rates)


def proofs(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        optimize(file)
        for prover in ("--prover=any", "--prover=z3"):
            result = run(BITSAT, "verify", file, WORK / "out.ll", prover)
            rows.append([f"`verify {file.name} {prover}`", result.said.splitlines()[-1], result.seconds])
    result = run(BITSAT, "prove")
    table("Proofs", "Command | Result | Seconds", [*rows, ["`prove`", result.said.splitlines()[-1], result.seconds]])


def discovery(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files[:2]:
        result = run(BITSAT, "discover", file, GENERIC, "-o", WORK / "found.json")
        totals = []
        for options in (["--effort=quick"], ["--effort=quick", f"--rules={WORK / 'found.json'}"], []):
            optimize(file, GENERIC, *options)
            totals.append(sum(costs(WORK / "out.ll").values()))
        rows.append([file.name, *re.findall(r"\d+", result.said.splitlines()[-2])[1:], result.seconds, *totals])
    heading = "File | Wins that the rules miss | Generalized | To several widths | Seconds"
    table("Discovery", heading + " | Cost at quick | With the new rules | At normal", rows)


if __name__ == "__main__":
    in_order = [quality, parts, speed, proofs, pairs, targets, native, experts, mixed, synthesis, discovery]
    in_order += [real, patches, sweep, campaigns]
    sections = {each.__name__: each for each in in_order}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, help="LLVM files; by default, corpus/idioms.ll and corpus/missed.ll"
    )
    parser.add_argument("--only", choices=sections, action="append", help="one section; may repeat")
    parser.add_argument("--write", action="store_true", help="put the tables and plots into docs/figures.md")
    arguments = parser.parse_args()
    corpus = Path(__file__).parents[2] / "corpus"
    print(re.findall(r"LLVM version \S+", run("opt-22", "--version").said)[0])
    for name in arguments.only or sections:
        sections[name](arguments.files or [corpus / "idioms.ll", corpus / "missed.ll"])
        if arguments.write:
            page.write()
