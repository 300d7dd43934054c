"""Has `bitsat fix` patch random projects, and compares what they print before and after. Exits 1 if any is wrong, or
if no patch was applied.

A project depends only on the seed, its language and its number, so `--first N --patches 1` makes one again.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

import c_projects
import rust_projects
from judge import Verdict, judge
from project import Project

LANGUAGES = ["c", "cpp", "rust"]
MACHINE = "x86-64-v3"
TIMING_FLAG = "--allow-timing-changes"
# After so many projects in a row without a patch, no more are tried.
MAX_BARREN = 6


def generate(random: Random, language: str, machine: str | None) -> Project:
    count = random.randint(15, 30)
    if language == "rust":
        return rust_projects.generate(random, count, machine)
    return c_projects.generate(random, count, machine, is_cpp=language == "cpp")


def language_of(options: argparse.Namespace, number: int) -> str:
    return options.language or LANGUAGES[number % len(LANGUAGES)]


def trial(options: argparse.Namespace, number: int) -> Verdict:
    language = language_of(options, number)
    name = f"{options.seed}-{language}-{number}"
    random = Random(name)
    machine = random.choice([None, MACHINE])
    fix = [options.bitsat, "fix", "--jobs=1", *(["--target", machine] if machine else [])]
    if random.random() < 0.5:
        fix.append(TIMING_FLAG)
    if random.random() < 0.3:
        fix.append("--style")
    with tempfile.TemporaryDirectory() as folder:
        verdict = judge(generate(random, language, machine), fix, Path(folder))
        if verdict.fault:
            print(f"{name}: {verdict.fault.splitlines()[0]}", file=sys.stderr)
            Path(folder, "fault").write_text(verdict.fault + "\n")
            shutil.copytree(folder, options.keep / name, dirs_exist_ok=True)
    return verdict


def program(name: str) -> str:
    """Absolute, since it is run in each project's folder."""
    found = shutil.which(name)
    if found is None:
        raise argparse.ArgumentTypeError(f"{name} is no program")
    return os.path.abspath(found)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/fix_campaign/run", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patches", type=int, default=100, help="run until so many have been applied")
    parser.add_argument("--first", type=int, default=0, help="the number of the first project")
    parser.add_argument("--language", choices=LANGUAGES, help="by default, each in turn")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, default=Path("target/fix_campaign"), help="where each fault is kept")
    parser.add_argument("--bitsat", type=program, default=os.environ.get("BITSAT", "bitsat"), help="the one to test")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    patches: Counter[str] = Counter()
    projects = wrong = barren = 0
    # Whole rounds keep the set of projects from depending on which of them ends first.
    with ThreadPoolExecutor(options.jobs) as pool:
        while patches.total() < options.patches and barren < MAX_BARREN:
            numbers = range(options.first + projects, options.first + projects + options.jobs)
            for number, verdict in zip(numbers, pool.map(partial(trial, options), numbers)):
                projects += 1
                patches[language_of(options, number)] += verdict.patches
                wrong += verdict.fault is not None
                barren = 0 if verdict.patches else barren + 1
    by_language = ", ".join(f"{language} {patches[language]}" for language in LANGUAGES)
    print(f"{projects} projects, {patches.total()} patches applied ({by_language}), {wrong} wrong")
    return int(wrong > 0 or patches.total() == 0)


if __name__ == "__main__":
    sys.exit(main())
