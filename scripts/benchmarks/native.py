"""How long functions take on this machine, which must be x86-64-v3, with and without bitsat.

A call costs more than most of these functions, so each is inlined into a loop, which is not unrolled or vectorized.
"""

import re
import statistics
import subprocess
from pathlib import Path

from machines import MACHINES, compiled, neutral
from measure import WORK, optimize, run, table

# Runs one loop on random arguments of every length, none zero, and prints the least nanoseconds that it took.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
extern void (*loops[])(unsigned long *);
unsigned long values[4096 + 16], state = 1;
int main(int count, char **args) {
    for (int i = 0; i < 4096 + 16; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        values[i] = (state ^ state >> 31) >> (state >> 58) | 1ul << (state >> 40) % 3;
    }
    long best = 1e9;
    for (int round = 0; round < 2000; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        loops[atoi(args[1])](values);
        clock_gettime(CLOCK_MONOTONIC, &end);
        long taken = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
        if (taken < best) best = taken;
    }
    printf("%ld", best);
}
"""
LOOP = """
define void @loop.{name}(ptr %values) align 64 {{
entry:
  br label %body
body:
  %at = phi i64 [ 0, %entry ], [ %next, %body ]
{loads}
  %result = call {result} @{name}({arguments}) alwaysinline
  store volatile {result} %result, ptr @sink
  %next = add i64 %at, 1
  %more = icmp ne i64 %next, 4096
  br i1 %more, label %body, label %end
end:
  ret void
}}
"""
LOAD = """  %p{n} = getelementptr [1 x i64], ptr %values, i64 %at, i64 {n}
  %a{n} = load volatile {kind}, ptr %p{n}"""
HEADING = "File | Changed and timed | Geometric mean | Faster by 5% | Most | Slower by 5%"
SCALAR = ["-vectorize-loops=false", "-vectorize-slp=false", "-disable-loop-unrolling"]


def loop(name: str, result: str, parameters: str) -> str:
    kinds = list(enumerate(re.findall(r"(?:^|, )(i\d+) ", parameters)))
    loads = "\n".join(LOAD.format(n=n, kind=kind) for n, kind in kinds)
    arguments = ", ".join(f"{kind} %a{n}" for n, kind in kinds)
    return LOOP.format(name=name, result=result, loads=loads, arguments=arguments)


def build(module: Path, loops: dict[str, str], program: Path) -> None:
    listed = ", ".join(f"ptr @loop.{name}" for name in loops)
    added = f"\n@sink = global i128 0\n@loops = global [{len(loops)} x ptr] [{listed}]\n"
    (WORK / "loops.ll").write_text(neutral(module) + added + "".join(loops.values()))
    (WORK / "driver.c").write_text(DRIVER)
    machine = MACHINES["x86-64-v3"]
    run("opt-22", "-O2", *SCALAR, *machine, WORK / "loops.ll", "-o", WORK / "loops.bc")
    aligned = "-x86-experimental-pref-innermost-loop-alignment=6"
    run("llc-22", "-O2", aligned, *machine, WORK / "loops.bc", "-o", WORK / "loops.s")
    run("clang-22", "-O2", "-no-pie", WORK / "driver.c", WORK / "loops.s", "-o", program)


def timed(file: Path, result: Path) -> dict[str, float]:
    """For each integer function whose machine code changes, its time before over its time after."""
    theirs, ours = compiled(file, "x86-64-v3"), compiled(result, "x86-64-v3")
    heads = re.findall(r"(?m)^define (?!internal)[^@]*\b(i\d+) @(\w+)\(((?:(?!ptr).)*)\)", file.read_text())
    loops = {name: loop(name, result, rest) for result, name, rest in heads if theirs.get(name) != ours.get(name)}
    build(file, loops, WORK / "before")
    build(result, loops, WORK / "after")
    found = {}
    for at, name in enumerate(loops):
        times = [subprocess.run([WORK / side, str(at)], capture_output=True) for side in ("before", "after") * 12]
        # Random arguments are undefined behaviour for some functions.
        if all(each.returncode == 0 for each in times):
            before, after = (min(int(each.stdout) for each in times[side::2]) for side in (0, 1))
            found[name] = before / after
    return found


def summary(ratios: dict[str, float]) -> list[object]:
    ranked = sorted(ratios, key=ratios.__getitem__)
    slower = ", ".join(f"{name} {ratios[name]:.2f}" for name in ranked if ratios[name] < 0.95)
    fastest = ", ".join(f"{name} {ratios[name]:.1f}" for name in ranked[:-4:-1])
    faster = sum(ratio > 1.05 for ratio in ratios.values())
    return [len(ranked), statistics.geometric_mean(ratios.values() or [1]), faster, fastest, slower or "none"]


def native(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files[:2]:
        optimize(file, "--target=x86-64-v3")
        rows.append([file.name, *summary(timed(file, WORK / "out.ll"))])
    table("Speed-up on this machine", HEADING, rows)
