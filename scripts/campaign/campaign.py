"""Optimizes random functions, and has LLVM judge the results. Exits 1 if any is invalid, wrong or failed.

A function depends only on the seed and on its number, so `--first N --count 1` makes one again.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import generate
import judges
from generate import DECLARATIONS, PRELUDE, Function
from judges import Case, Change, Fault

DEFINITION = re.compile(r"(?ms)^define [^\n]*?@(\w+)\(.*?^\}\n")
SECONDS_FOR_A_FUNCTION = 5
# Alive2 is asked about few functions at a time, since one wrong one has the rest asked again.
ALIVE_GROUP = 20


class Outcome(NamedTuple):
    counts: Counter[str]
    faults: list[Fault]


class Optimized(NamedTuple):
    changes: list[Change]
    # The lines of the module that are not in its functions.
    rest: str
    faults: list[Fault]


def optimize(options: argparse.Namespace, functions: list[Function], folder: Path) -> Optimized:
    """If bitsat refuses the module or dies, the halves are tried, to find the function that does it."""
    module = PRELUDE + DECLARATIONS + "".join(function.text for function in functions)
    report = folder / "report.json"
    command = [options.bitsat, "optimize", "-", "--jobs=1", "--report", report, *options.options]
    ran = judges.run(command, module, 60 + SECONDS_FOR_A_FUNCTION * len(functions))
    if ran.returncode not in (0, 3):
        if len(functions) == 1:
            return Optimized([], PRELUDE + DECLARATIONS, [Fault("failed", Change(functions[0], ""), ran.stderr)])
        half = len(functions) // 2
        first, second = (optimize(options, part, folder) for part in (functions[:half], functions[half:]))
        lines = dict.fromkeys((first.rest + second.rest).splitlines(keepends=True))
        return Optimized(first.changes + second.changes, "".join(lines), first.faults + second.faults)

    texts = {match[1]: match[0] for match in DEFINITION.finditer(ran.stdout)}
    results = {result["name"]: result for result in json.loads(report.read_text())["results"]}
    optimized = Optimized([], DEFINITION.sub("", ran.stdout), [])
    for function in functions:
        change = Change(function, texts.get(function.name, ""))
        if results[function.name]["status"] == "failed":
            optimized.faults.append(Fault("failed", change, results[function.name]["reason"]))
        elif not change.text:
            optimized.faults.append(Fault("invalid", change, "the function is gone"))
        elif change.text != function.text:
            optimized.changes.append(change)
    return optimized


def judge(options: argparse.Namespace, optimized: Optimized, folder: Path) -> Outcome:
    changes, rest, faults = optimized
    counts = Counter(changed=len(changes))
    invalid = dict(judges.culprits(changes, lambda some: judges.verifier(rest, [change.text for change in some])))
    faults += [Fault("invalid", change, said) for change, said in invalid.items()]

    cases: list[Case] = []
    for change in changes:
        fault = None if change in invalid else judges.interpret(change, cases)
        if fault:
            faults.append(fault)
    cases = [case for case in cases if all(case.change is not fault.change for fault in faults)]
    faults += judges.execute(rest, cases)
    counts["run in lli"] = len({case.change for case in cases})
    counts["calls in lli"] = len(cases)

    if options.alive:
        faulty = {fault.change for fault in faults}
        asked = [change for change in changes if change not in faulty][: round(len(changes) * options.alive_share)]
        counts["put to Alive2"] = len(asked)
        for start in range(0, len(asked), ALIVE_GROUP):
            verdicts = judges.alive(options.alive, rest, asked[start : start + ALIVE_GROUP], folder)
            counts["proved by Alive2"] += verdicts.proved
            faults += verdicts.faults
    return Outcome(counts, faults)


def batch(options: argparse.Namespace, numbers: range) -> Outcome:
    functions = [generate.function(options.seed, number) for number in numbers]
    with tempfile.TemporaryDirectory() as folder:
        outcome = judge(options, optimize(options, functions, Path(folder)), Path(folder))
    outcome.counts["functions"] = len(functions)
    return outcome


def keep(fault: Fault, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    name = fault.change.source.name
    evidence = "".join(f"; {line}\n" for line in fault.evidence.splitlines())
    (folder / f"{name}.ll").write_text(evidence + PRELUDE + DECLARATIONS + fault.change.source.text)
    (folder / f"{name}.out.ll").write_text(PRELUDE + DECLARATIONS + fault.change.text)
    print(f"{fault.kind}: {folder / name}.ll", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/campaign/run", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="how many functions")
    parser.add_argument("--first", type=int, default=0, help="the number of the first")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--batch", type=int, default=250, help="functions to a module")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--bitsat", default=os.environ.get("BITSAT", "bitsat"), help="the program under test")
    parser.add_argument("--alive", type=Path, metavar="ALIVE_TV", help="also ask Alive2, with undef inputs")
    parser.add_argument("--alive-share", type=float, default=0.1, help="of the functions that changed")
    parser.add_argument("--faults", type=Path, default=Path("target/campaign"), help="where each fault is kept")
    parser.add_argument("options", nargs="*", help="after `--`, options for `bitsat optimize`")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    numbers = range(options.first, options.first + options.count)
    batches = [numbers[start : start + options.batch] for start in range(0, len(numbers), options.batch)]
    counts: Counter[str] = Counter()
    kinds = Counter(invalid=0, wrong=0, failed=0)
    with ProcessPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(partial(batch, options), batches):
            counts.update(outcome.counts)
            for fault in outcome.faults:
                kinds[fault.kind] += 1
                keep(fault, options.faults)
            print(f"{counts['functions']} of {options.count}", end="\r", file=sys.stderr)
    print(json.dumps({"functions": counts["functions"], **counts, **kinds}))
    if options.count >= options.batch and not counts["run in lli"]:
        sys.exit("nothing was run, so nothing was judged")
    return int(kinds.total() > 0)


if __name__ == "__main__":
    sys.exit(main())
