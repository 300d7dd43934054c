"""How many machine instructions LLVM makes of bitsat's results."""

import re
from pathlib import Path

from measure import WORK, optimize, run, table
from page import bars


def llc_options(target: str) -> list[str]:
    """From the `(machine ...)` of a target file."""
    text = (Path(__file__).parents[2] / "targets" / f"{target}.target").read_text()
    options = {"triple": "-mtriple", "cpu": "-mcpu", "features": "-mattr"}
    return [f"{options[key]}={value}" for key, value in re.findall(r"\((triple|cpu|features) (\S+)\)", text)]


MACHINES = {target: llc_options(target) for target in ("x86-64-v3", "aarch64", "riscv64-zbb", "riscv64")}


def neutral(file: Path) -> str:
    """A module without what ties it to a machine."""
    ties = r'(?m)^target .*$|"(target-cpu|target-features|tune-cpu|frame-pointer)"="[^"]*"'
    return re.sub(ties, "", file.read_text())


def compiled(file: Path, machine: str) -> dict[str, list[str]]:
    """Each function's instructions, the return aside, after `opt -O2` and `llc -O2`."""
    (WORK / "neutral.ll").write_text(neutral(file))
    run("opt-22", "-O2", *MACHINES[machine], WORK / "neutral.ll", "-o", WORK / "code.bc")
    run("llc-22", "-O2", *MACHINES[machine], WORK / "code.bc", "-o", WORK / "code.s")
    bodies = re.findall(
        r"(?ms)^([\w$]+):[^\n]*\n(?=[^\n]*(?:\.L|\.cfi|%bb))(.*?)^\.Lfunc_end", (WORK / "code.s").read_text()
    )
    return {name: re.findall(r"(?m)^\t(?!ret)[a-z].*", body) for name, body in bodies}


def targets(files: list[Path]) -> None:
    rows: list[list[object]] = []
    plotted: list[tuple[str, float, float]] = []
    for file in files:
        optimize(file, "--target=portable", output="portable.ll")
        for machine in MACHINES:
            optimize(file, "--target", machine)
            theirs = compiled(file, machine)
            before = sum(map(len, theirs.values()))
            for target, result in (("portable", "portable.ll"), (machine, "out.ll")):
                ours = compiled(WORK / result, machine)
                after = sum(map(len, ours.values()))
                longer = sum(len(ours[name]) > len(theirs[name]) for name in theirs)
                rows.append([file.name, machine, target, before, after, f"{after / max(before, 1):.3f}", longer])
                if target == machine and machine in ("x86-64-v3", "aarch64"):
                    plotted.append((f"{file.name}, {machine}", 100 * after / max(before, 1), 100))
    bars("instructions.svg", "Machine instructions (fewer is better)", ("With bitsat", "LLVM alone"), plotted)
    table("Machine instructions", "File | Machine | Target | LLVM | With bitsat | Share | Functions longer", rows)
