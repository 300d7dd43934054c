"""`verify` beside Alive2, and the three random campaigns. $VERIFY_PAIRS is a folder with source.ll and target.ll."""

import json
import os
import shutil
import sys
from pathlib import Path

from measure import BITSAT, ROOT, WORK, run, table

SCRIPTS = ROOT / "scripts"
CAMPAIGNS = [
    (1500, []),
    (1000, ["--target=generic", "--allow-timing-changes"]),
    (500, ["--target=x86-64-v3"]),
    (500, ["--branch-free", "--effort=quick"]),
    (250, ["--ops=and,or,xor,add,sub,shl,lshr,ashr", "--effort=quick"]),
    (250, ["--minimal", "--effort=quick"]),
]


def given_pairs() -> list[Path]:
    """Empty unless there are pairs, and Alive2 to put them to."""
    folder = os.environ.get("VERIFY_PAIRS")
    return [Path(folder, name) for name in ("source.ll", "target.ll")] if folder and shutil.which("alive-tv") else []


def pairs(_: list[Path]) -> None:
    if not (files := given_pairs()):
        return
    ours = run(BITSAT, "verify", *files, "--report", WORK / "pairs.json", codes=(0, 1, 3))
    statuses = [result["status"] for result in json.loads((WORK / "pairs.json").read_text())["results"]]
    theirs = run("alive-tv", "--smt-to=400", *files, codes=(0, 1))
    rows = [
        ["bitsat verify", statuses.count("proved") + statuses.count("vacuous"), statuses.count("refuted"), ours.cpu],
        ["alive-tv", theirs.said.count("seems to be correct"), theirs.said.count("doesn't verify"), theirs.cpu],
    ]
    table("Pairs", f"Tool | Proved, of {len(statuses)} | Refuted | CPU seconds", rows)


def campaigns(_: list[Path]) -> None:
    """Each prints a summary as its last line, and exits with 1 if it found a fault."""
    rows: list[list[object]] = []
    alive = ["--alive=alive-tv"] if shutil.which("alive-tv") else []
    for seed, (count, options) in enumerate(CAMPAIGNS, start=1):
        command = [f"--count={count}", "--batch=125", f"--seed={seed}", *alive, "--", *options]
        counts = json.loads(run(SCRIPTS / "campaign/run", *command, codes=(0, 1)).said.splitlines()[-1])
        cases = f"{count} functions, {counts['changed']} changed, {counts.get('put to Alive2', 0)} put to Alive2"
        rows.append(
            [f"`{' '.join(['optimize', *options])}`", cases, counts["invalid"] + counts["wrong"] + counts["failed"]]
        )
    said = run(SCRIPTS / "fix_campaign/run", "--seed=2", "--patches=200", codes=(0, 1)).said
    rows.append(["`fix`", *said.splitlines()[-1].removesuffix(" wrong").rsplit(", ", 1)])
    if files := given_pairs():
        counts = json.loads(run(sys.executable, SCRIPTS / "mutants.py", *files, codes=(0, 1)).said.splitlines()[-1])
        both = sum(count for kind, count in counts.items() if kind.startswith("bitsat") and "undecided" not in kind)
        rows.append(["`verify`", f"{both} mutants that Alive2 decides too", counts.get("contradictions", 0)])
    table("Campaigns", "Command | Cases | Faults", rows)
