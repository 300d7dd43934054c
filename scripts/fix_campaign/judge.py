"""Patches one project, and compares the old program with the new one in every build."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from project import Project

SECONDS_TO_FIX = 900
SECONDS_TO_BUILD = 300
SECONDS_TO_RUN = 60
# With the second, a proof was left open.
FINISHED = (0, 3)
# The leak checker needs ptrace, which containers often refuse.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}


class Verdict(NamedTuple):
    patches: int
    # What went wrong, in a first line and then in detail.
    fault: str | None


class Failed(Exception):
    """A command did not end as it should."""


def run(command: list[str], folder: Path, seconds: int, codes: tuple[int, ...] = (0,)) -> str:
    try:
        ran = subprocess.run(
            command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, errors="replace", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"{command[0]} did not end\n{shlex.join(command)}") from None
    if ran.returncode not in codes or "panicked at" in ran.stderr:
        raise Failed(f"{command[0]} exited with {ran.returncode}\n{shlex.join(command)}\n{ran.stderr}")
    return ran.stdout


def printed(build: list[str], folder: Path) -> list[str]:
    run(build, folder, SECONDS_TO_BUILD)
    try:
        return run(["./program"], folder, SECONDS_TO_RUN).splitlines()
    finally:
        (folder / "program").unlink()


def difference(build: list[str], old: Path, new: Path) -> str | None:
    try:
        expected = printed(build, old)
    except Failed as failure:
        return f"the generator is at fault: {failure}"
    try:
        found = printed(build, new)
    except Failed as failure:
        return f"after the patches, {failure}"
    if found == expected:
        return None
    cases = [line.split()[0] for line in expected if line not in found]
    return f"other results from {', '.join(cases)}\n{shlex.join(build)}"


def count_patches(report: Path) -> int:
    results = json.loads(report.read_text())["results"]
    return sum("patch" in win for result in results for win in result.get("wins", []))


def judge(project: Project, fix: list[str], folder: Path) -> Verdict:
    """`fix` is the command without its inputs. Leaves the project in `folder`, as `old` and as `new`."""
    old, new = folder / "old", folder / "new"
    old.mkdir()
    for name, text in project.files.items():
        (old / name).write_text(text)
    shutil.copytree(old, new)
    command = [*fix, "--write", "--report", "../r.json", *project.arguments]
    (folder / "command").write_text(shlex.join(command) + "\n")
    try:
        run(command, new, SECONDS_TO_FIX, FINISHED)
    except Failed as failure:
        return Verdict(0, str(failure))
    if all((new / name).read_text() == text for name, text in project.files.items()):
        return Verdict(0, None)
    faults = (difference(build, old, new) for build in project.builds)
    return Verdict(count_patches(folder / "r.json"), next(filter(None, faults), None))
