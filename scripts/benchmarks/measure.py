"""Running bitsat and LLVM, and reading what they made."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BITSAT = os.environ.get("BITSAT", "bitsat")
FOLDER = tempfile.TemporaryDirectory()
WORK = Path(FOLDER.name)


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    said: str


def run(*command: str | Path, repeats: int = 1) -> Run:
    """The quickest of some runs of a command. Exit code 3, for a claim left unknown, is no failure."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as said:
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=said, stderr=said).pid, 0)
            seconds = time.perf_counter() - start
            said.seek(0)
            runs.append(Run(seconds, usage.ru_maxrss / 1024, said.read()))
        if os.waitstatus_to_exitcode(status) not in (0, 3):
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{runs[-1].said}")
    return min(runs)


def optimize(file: Path, *options: str | Path, repeats: int = 1, output: str = "out.ll") -> Run:
    """The result is left in WORK."""
    return run(BITSAT, "optimize", file, "-o", WORK / output, *options, repeats=repeats)


def llvm(file: Path) -> Run:
    """The result is left in WORK/llvm.ll."""
    return run("opt-22", "-O2", "-S", "-vectorize-slp=false", file, "-o", WORK / "llvm.ll", repeats=3)


def costs(file: Path) -> dict[str, int]:
    """Each function's cost on the generic target."""
    run(BITSAT, "optimize", file, "--effort=rules", "-o", os.devnull, "--report", WORK / "costs.json")
    return {each["name"]: each["cost_before"] for each in json.loads((WORK / "costs.json").read_text())["results"]}


def table(title: str, heading: str, rows: list[list[object]]) -> None:
    columns = heading.split(" | ")
    print(f"\n## {title}\n\n| {heading} |\n|{' --- |' * len(columns)}")
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
