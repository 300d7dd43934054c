"""Running bitsat and LLVM, and reading what they made."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

BITSAT = os.environ.get("BITSAT", "bitsat")
GENERIC = "--target=generic"
FOLDER = tempfile.TemporaryDirectory()
WORK = Path(FOLDER.name)
ROOT = Path(__file__).parents[2]
TABLES: dict[str, str] = {}
"""Each table of this run, by its title."""


class Run(NamedTuple):
    seconds: float
    cpu: float
    """Seconds in the command and its children."""
    mebibytes: float
    instructions: int | None
    said: str


@cache
def counts_instructions() -> bool:
    """Most virtual machines have no counters."""
    probe = ["perf", "stat", "-x,", "-e", "instructions", "true"]
    return bool(shutil.which("perf")) and subprocess.run(probe, capture_output=True, check=False).stderr[:1].isdigit()


def run_once(command: Sequence[str | Path], codes: Sequence[int]) -> Run:
    counts = WORK / "counts.csv"
    counter: list[str | Path] = ["perf", "stat", "-x,", "-e", "instructions", "-o", counts]
    with tempfile.TemporaryFile("w+") as said:
        start = time.perf_counter()
        child = subprocess.Popen([*(counter if counts_instructions() else []), *command], stdout=said, stderr=said)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        said.seek(0)
        text = said.read()
    if os.waitstatus_to_exitcode(status) not in codes:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{text}")
    instructions = sum(map(int, re.findall(r"(?m)^\d+", counts.read_text()))) if counts_instructions() else None
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, instructions, text)


def run(*command: str | Path, repeats: int = 1, codes: Sequence[int] = (0, 3)) -> Run:
    """The quickest of some runs of a command. Exit code 3, for a claim left unknown, is no failure."""
    return min((run_once(command, codes) for _ in range(repeats)), key=lambda each: each.seconds)


def total(runs: Iterable[Run]) -> Run:
    """Of commands that ran one after another."""
    seconds, cpu, mebibytes, instructions, said = zip(*runs)
    return Run(
        sum(seconds), sum(cpu), max(mebibytes), None if None in instructions else sum(instructions), "".join(said)
    )


def optimize(file: Path, *options: str | Path, repeats: int = 1, output: str = "out.ll") -> Run:
    """The result is left in WORK."""
    return run(BITSAT, "optimize", file, "-o", WORK / output, *options, repeats=repeats)


def llvm(file: Path) -> Run:
    """The result is left in WORK/llvm.ll."""
    return run("opt-22", "-O2", "-S", "-vectorize-slp=false", file, "-o", WORK / "llvm.ll", repeats=3)


def costs(file: Path) -> dict[str, int]:
    """Each function's cost on the generic target."""
    run(BITSAT, "optimize", file, GENERIC, "--effort=rules", "-o", os.devnull, "--report", WORK / "costs.json")
    return {each["name"]: each["cost_before"] for each in json.loads((WORK / "costs.json").read_text())["results"]}


def table(title: str, heading: str, rows: Sequence[Sequence[object]]) -> None:
    lines = [f"| {heading} |", f"|{' --- |' * len(heading.split(' | '))}"]
    for row in rows:
        lines.append("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    TABLES[title] = "".join(line + "\n" for line in lines)
    print(f"\n## {title}\n\n{TABLES[title]}", end="", flush=True)
