#!/usr/bin/env python3
"""Mutates the targets of pairs, and holds the verdicts of `bitsat verify` against those of Alive2's `alive-tv`.

SOURCE and TARGET are modules whose functions pair up by name. Exits 1 if the two tools contradict each other.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

FUNCTION = re.compile(r"^define [^\n]*?@([\w.$-]+)\(.*?^}\n", re.MULTILINE | re.DOTALL)
BATCH = 100
# Any word of a family may stand for another.
FAMILIES = [
    ["add", "sub", "mul"],
    ["and", "or", "xor"],
    ["lshr", "ashr", "shl"],
    ["udiv", "sdiv"],
    ["urem", "srem"],
    ["zext", "sext"],
    ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"],
    ["true", "false"],
    ["poison", "undef"],
]
# A pattern, and what a match of it may become.
EDITS = [
    *(
        (rf"(?<= ){word}\b(?! (nuw|nsw|exact|disjoint|nneg))", [other for other in family if other != word])
        for family in FAMILIES
        for word in family
    ),
    (r"= (add|sub|mul|shl) (?=[i<])", [r"= \1 nsw ", r"= \1 nuw "]),
    (r"= (lshr|ashr|udiv|sdiv) (?=[i<])", [r"= \1 exact "]),
    (r"= or (?=[i<])", ["= or disjoint "]),
    (r"= getelementptr (?!inbounds|nuw|nusw)", ["= getelementptr inbounds ", "= getelementptr nuw "]),
    (r"align \d+", ["align 1", "align 16"]),
    (r"(?<!align )(?<= )-?\d+(?=[,>)\n])", ["0", "1", "-1"]),
    (r"^  (store|call void) .*\n", ["", r"\g<0>\g<0>"]),
    (r"^(  store .*\n)(  (?:store|call) .*\n)", [r"\2\1"]),
]


def mutated(function: str, rng: random.Random) -> str | None:
    header, body = function.split("\n", 1)
    places = [(match, texts) for pattern, texts in EDITS for match in re.finditer(pattern, body, re.MULTILINE)]
    if not places:
        return None
    match, texts = rng.choice(places)
    return f"{header}\n{body[: match.start()]}{match.expand(rng.choice(texts))}{body[match.end() :]}"


def valid_ones(context: str, mutants: dict[str, str]) -> list[str]:
    """The names of those that LLVM's verifier accepts. Few fail, so they are tried together."""
    verifier = [os.environ.get("BITSAT_OPT", "opt-22"), "-disable-output"]
    module = context + "".join(mutants.values())
    if subprocess.run(verifier, input=module, capture_output=True, text=True, check=False).returncode == 0:
        return list(mutants)
    items = list(mutants.items())
    halves = [items[::2], items[1::2]] if len(items) > 1 else []
    return [name for half in halves for name in valid_ones(context, dict(half))]


def functions(text: str) -> dict[str, str]:
    return {match[1]: match[0] for match in FUNCTION.finditer(text)}


def declarations(text: str) -> str:
    """The module without its definitions. Pairs that call one of those are left out."""
    return FUNCTION.sub("", text)


def alive_verdicts(program: str, files: list[Path]) -> dict[str, str]:
    run = subprocess.run([program, "--smt-to=400", *files], capture_output=True, text=True, check=False)
    output = run.stdout
    if "Transformation" not in output:
        sys.exit(output + run.stderr)
    verdicts = {}
    for part in output.split("-" * 40):
        name = re.search(r"define .*?@(mutant\d+)\(", part)
        if name and "Transformation seems to be correct" in part:
            verdicts[name[1]] = "holds"
        elif name and "Transformation doesn't verify" in part:
            verdicts[name[1]] = "wrong"
    return verdicts


def own_verdicts(files: list[Path], report: Path) -> dict[str, str]:
    command = [os.environ.get("BITSAT", "bitsat"), "verify", "--timeout", "1", "--report", str(report)]
    run = subprocess.run([*command, *files], capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1, 3):
        sys.exit(run.stderr)
    answers = {"proved": "holds", "vacuous": "holds", "refuted": "wrong"}
    results = json.loads(report.read_text())["results"]
    return {result["name"]: answers[result["status"]] for result in results if result["status"] in answers}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--alive", default="alive-tv", help="the path of alive-tv")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    texts = [args.source.read_text(), args.target.read_text()]
    sources, targets = map(functions, texts)
    rest = [declarations(text) for text in texts]
    names = [
        name
        for name in sorted(sources.keys() & targets.keys())
        if mutated(targets[name], rng)
        and not set(re.findall(r"@([\w.$-]+)", sources[name] + targets[name])[1:]) & (sources.keys() - {name})
    ]
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "source.ll"), Path(folder, "target.ll")]
        for first in range(0, args.count, BATCH):
            pairs = {}
            for number in range(first, min(first + BATCH, args.count)):
                name, new_name = rng.choice(names), f"mutant{number}"
                sides = [sources[name], mutated(targets[name], rng) or ""]
                pairs[new_name] = [side.replace(f"@{name}(", f"@{new_name}(") for side in sides]
            pairs = {name: pairs[name] for name in valid_ones(rest[1], {name: new for name, (_, new) in pairs.items()})}
            for at, file in enumerate(files):
                file.write_text(rest[at] + "".join(sides[at] for sides in pairs.values()))
            own, theirs = own_verdicts(files, Path(folder, "report.json")), alive_verdicts(args.alive, files)
            for name, sides in pairs.items():
                answers = own.get(name, "undecided"), theirs.get(name, "undecided")
                counts["bitsat {}, Alive2 {}".format(*answers)] += 1
                if set(answers) == {"holds", "wrong"}:
                    counts["contradictions"] += 1
                    print("; bitsat: {}; Alive2: {}".format(*answers), *sides, sep="\n", flush=True)
    print(json.dumps(dict(sorted(counts.items()))))
    return int(counts["contradictions"] > 0)


if __name__ == "__main__":
    sys.exit(main())
