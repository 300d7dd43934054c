"""The CPU time of every command: beside its peer from the same run, and as its input grows."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import inputs
from measure import BITSAT, WORK, Run, llvm, optimize, run, table
from real import CLANG, build, modules

ANY_VERDICT = (0, 1, 3)


def beside(job: str, ours: Run, peer: str, theirs: Run) -> list[object]:
    counted = ours.instructions / theirs.instructions if ours.instructions and theirs.instructions else ""
    return [job, ours.cpu, peer, theirs.cpu, ours.cpu / theirs.cpu, counted]


def on_module(file: Path) -> list[list[object]]:
    opt, plain = llvm(file), optimize(file, output="plain.ll")
    rows = [beside(f"optimize {file.name}", plain, "opt -O2", opt)]
    for option in ("--effort=quick", "--target=x86-64-v3"):
        rows.append(beside(f"the same, {option}", optimize(file, option), "opt -O2", opt))
    rows.append(beside("the same, --explain", optimize(file, "--explain"), "without", plain))
    rows.append(beside("the same, an HTML report", optimize(file, "--report", WORK / "page.html"), "without", plain))
    rows.append(beside("discover", run(BITSAT, "discover", file, "-o", WORK / "found.json"), "optimize", plain))
    return [*rows, beside("verify", run(BITSAT, "verify", file, WORK / "plain.ll"), "optimize", plain)]


def on_libraries() -> list[list[object]]:
    clang, rows = build(CLANG[0]), []
    for effort in ("normal", "quick"):
        ours = run(BITSAT, "optimize", modules(), "-o", WORK / effort, f"--effort={effort}")
        rows.append(beside(f"optimize C libraries, {effort}", ours, "clang -O2 -c", clang))
    os.environ["BITSAT_FLAGS"] = f"--cache={WORK / 'cc-cache'}"
    return rows + [
        beside(f"cc, {state} cache", build(BITSAT, "cc"), "clang -O2 -c", clang) for state in ("cold", "warm")
    ]


def command(*words: str, codes: tuple[int, ...] = ANY_VERDICT) -> Callable[[Path], Run]:
    return lambda file: run(BITSAT, *words, file, codes=codes)


def on_result(word: str) -> Callable[[Path], Run]:
    def with_optimized(file: Path) -> Run:
        optimize(file)
        return run(BITSAT, word, file, WORK / "out.ll")

    return with_optimized


def functions(count: int) -> Path:
    return inputs.module(count, 100)


GROWING: list[tuple[str, Callable[[Path], Run], Callable[[int], Path], int]] = [
    ("optimize, functions", optimize, functions, 10),
    ("optimize, one function's instructions", optimize, lambda length: inputs.module(1, length), 2_000),
    ("optimize, expressions", command("optimize"), inputs.expressions, 300),
    ("optimize, bad lines", command("optimize", codes=(2,)), inputs.bad_lines, 2_000),
    ("optimize, C functions", command("optimize", "--check"), inputs.c_file, 100),
    ("verify, functions", on_result("verify"), functions, 10),
    ("analyze, functions", command("analyze"), functions, 200),
    ("discover, expressions", command("discover"), inputs.expressions, 30),
    ("fix, C functions", command("fix", "--target=x86-64-v3"), inputs.c_file, 30),
    ("cc, C functions", command("cc", "-O2", "-c", "-o", os.devnull), inputs.c_file, 100),
    ("prove, rules", command("prove"), inputs.rules, 100),
    ("export, rules", command("export"), inputs.rules, 100),
]


def growth() -> None:
    rows: list[list[object]] = []
    for job, work, make, size in GROWING:
        small, large = work(make(size)), work(make(10 * size))
        counted = large.instructions / small.instructions if large.instructions and small.instructions else ""
        rows.append([job, size, small.cpu, large.cpu / small.cpu, counted, large.mebibytes / small.mebibytes])
    table("Ten times the input", "Job | Size | CPU seconds | Times the CPU | The instructions | The memory", rows)


def sweep(files: list[Path]) -> None:
    rows = on_module(files[-1]) + on_libraries()
    table("Beside the peers", "Job | CPU seconds | Peer | Its CPU seconds | Ratio | In instructions", rows)
    jobs = [["optimize", "-e", "(x ^ y) + 2 * (x & y)"], ["verify", "-e", "x / 8", "-e", "x >> 3"]]
    table(
        "One expression",
        "Command | CPU milliseconds",
        [[job[0], 1000 * run(BITSAT, *job, repeats=20).cpu] for job in jobs],
    )
    growth()
    heading, _, *timed = re.findall(r"(?m)^\| (.*) \|$", run("cargo", "bench", "--quiet", "--bench=library").said)
    table("The library", heading, [[line] for line in timed])
