"""What LLVM makes of bitsat's results on real machines: instruction counts, and time on this one."""

import re
import statistics
import subprocess
from pathlib import Path

from measure import WORK, optimize, run, table

MACHINES = {
    "x86-64-v3": ["-mtriple=x86_64", "-mcpu=x86-64-v3"],
    "aarch64": ["-mtriple=aarch64"],
    "riscv64-zbb": ["-mtriple=riscv64", "-mattr=+m,+zba,+zbb,+zbs"],
    "riscv64": ["-mtriple=riscv64", "-mattr=+m"],
}
# Calls one function on random arguments of every length, none zero, and prints the least nanoseconds a call.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
typedef unsigned long word;
word FUNCTIONS;
word (*all[])() = {NAMES};
word values[1 << 16];
int main(int count, char **args) {
    word (*volatile function)() = all[atoi(args[1])], state = 1;
    for (int i = 0; i < 1 << 16; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        values[i] = (state ^ state >> 31) >> (state >> 58) | 1ul << (state >> 40) % 3;
    }
    double best = 1e9;
    for (int round = 0; round < 60; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < (1 << 16) - 4; i++) function(values[i], values[i + 1], values[i + 2], values[i + 3]);
        clock_gettime(CLOCK_MONOTONIC, &end);
        double each = ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / (1 << 16);
        if (each < best) best = each;
    }
    printf("%f", best);
}
"""


def compiled(file: Path, machine: str) -> dict[str, list[str]]:
    """Each function's instructions, the return aside, after `opt -O2` and `llc -O2`. The assembly is in WORK/code.s."""
    neutral = re.sub(
        r'(?m)^target .*$|"(target-cpu|target-features|tune-cpu|frame-pointer)"="[^"]*"', "", file.read_text()
    )
    (WORK / "neutral.ll").write_text(neutral)
    run("opt-22", "-O2", *MACHINES[machine], WORK / "neutral.ll", "-o", WORK / "code.bc")
    run("llc-22", "-O2", *MACHINES[machine], WORK / "code.bc", "-o", WORK / "code.s")
    bodies = re.findall(
        r"(?ms)^([\w$]+):[^\n]*\n(?=[^\n]*(?:\.L|\.cfi|%bb))(.*?)^\.Lfunc_end", (WORK / "code.s").read_text()
    )
    return {name: re.findall(r"(?m)^\t(?!ret)[a-z].*", body) for name, body in bodies}


def targets(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        for machine in MACHINES:
            optimize(file, "--target", machine)
            theirs, ours = compiled(file, machine), compiled(WORK / "out.ll", machine)
            before, after = (sum(map(len, side.values())) for side in (theirs, ours))
            longer = sum(len(ours[name]) > len(theirs[name]) for name in theirs)
            rows.append([file.name, machine, before, after, after / max(before, 1), longer])
    table("Machine instructions", "File | Target | LLVM | With bitsat | Share | Functions longer", rows)


def native(files: list[Path]) -> None:
    rows: list[list[object]] = []
    for file in files:
        optimize(file, "--target=x86-64-v3")
        theirs, ours = compiled(file, "x86-64-v3"), compiled(WORK / "out.ll", "x86-64-v3")
        pure = re.findall(r"(?m)^define (?!internal)[^@]*@(\w+)\(((?:(?!ptr|i128).)*)\)", file.read_text())
        names = [name for name, _ in pure if name in theirs and theirs[name] != ours[name]]
        if not names:
            continue
        source = DRIVER.replace("FUNCTIONS", "(), ".join(names) + "()").replace("NAMES", ", ".join(names))
        (WORK / "driver.c").write_text(source)
        for side, module in (("before", file), ("after", WORK / "out.ll")):
            compiled(module, "x86-64-v3")
            run(
                "clang-22",
                "-O2",
                "-w",
                "-std=c17",
                "-D_GNU_SOURCE",
                "-no-pie",
                WORK / "driver.c",
                WORK / "code.s",
                "-o",
                WORK / side,
            )
        speedups = {}
        for at, name in enumerate(names):
            times = [subprocess.run([WORK / side, str(at)], capture_output=True) for side in ("before", "after") * 2]
            # Random arguments are undefined behaviour for some functions.
            if all(each.returncode == 0 for each in times):
                before, after = (min(float(each.stdout) for each in times[side::2]) for side in (0, 1))
                speedups[name] = before / after
        ranked = sorted(speedups.items(), key=lambda pair: pair[1])
        slower = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ranked if ratio < 0.95)
        fastest = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ranked[:-4:-1])
        faster = sum(ratio > 1.05 for ratio in speedups.values())
        rows.append(
            [file.name, len(ranked), statistics.geometric_mean(speedups.values()), faster, fastest, slower or "none"]
        )
    table(
        "Speed-up on this machine",
        "File | Changed and timed | Geometric mean | Faster by 5% | Most | Slower by 5%",
        rows,
    )
