"""Who decides whether a function's new text is right: LLVM's verifier, the interpreter, lli and Alive2."""

import random
import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from generate import DECLARATIONS, Function, Type
from interpret import WORD, Interpreter, Trace, mix, regrouped
from operators import ARBITRARY, POISON, Inconclusive, UndefinedBehaviour

INPUTS_TRIED = 16
# Every value of a freeze of this many bits can be tried.
WIDEST_FREEZE = 8
LLI_SECONDS = 120
ALIVE_OPTIONS = ["--smt-to=250", "--src-unroll=5", "--tgt-unroll=5", "--quiet"]
T = TypeVar("T")

DRIVER = Path(__file__).with_name("driver.ll").read_text()


class Change(NamedTuple):
    source: Function
    text: str


class Case(NamedTuple):
    """A call of which every visible bit is settled, and the hash that the driver should print for it."""

    change: Change
    arguments: list[int]
    expected: int


class Fault(NamedTuple):
    kind: str
    change: Change
    evidence: str


def run(command: Sequence[str | Path], text: str, seconds: float) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, input=text, text=True, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"it ran for more than {seconds} seconds")


def culprits(suspects: list[T], complaint: Callable[[list[T]], str | None]) -> list[tuple[T, str]]:
    """Those that draw a complaint on their own, found by halving."""
    said = complaint(suspects) if suspects else None
    if said is None:
        return []
    if len(suspects) == 1:
        return [(suspects[0], said)]
    half = len(suspects) // 2
    found = culprits(suspects[:half], complaint) + culprits(suspects[half:], complaint)
    # A complaint that only the group draws must not get lost.
    return found or [(suspects[0], f"together with the next {len(suspects) - 1}: {said}")]


def verifier(rest: str, texts: list[str]) -> str | None:
    """What LLVM says against a module of some functions and the `rest`."""
    ran = run(["opt-22", "-passes=verify", "-disable-output"], rest + "".join(texts), LLI_SECONDS)
    return ran.stderr if ran.returncode else None


def argument(rng: random.Random, function: Function) -> int:
    """Corners, small numbers and the function's own constants are where the differences are."""
    width = function.type.width
    constants = [int(number) for number in re.findall(r"(?<= )-?\d+\b", function.text)] or [0]
    value = 0
    for _ in range(max(function.type.lanes, 1)):
        near_corner = rng.choice([0, 1 << width - 1, 1 << rng.randrange(width), *rng.choices(constants, k=2)])
        lane = rng.choice(
            [near_corner + rng.randint(-1, 1), rng.randrange(2), rng.randrange(9), rng.getrandbits(width)]
        )
        value = value << width | lane % (1 << width)
    # The rest of the word fills the memory.
    return (value | rng.getrandbits(64) << function.type.bits) % WORD


def disagreement(before: Trace, after: Trace) -> bool:
    for old, new in [(before.returned, after.returned), (before.calls, after.calls), (before.memory, after.memory)]:
        if len(old) != len(new):
            return True
        for was, now in zip(old, new):
            if now is POISON and (isinstance(was, int) or was is ARBITRARY):
                return True
            if isinstance(was, int) and isinstance(now, int) and was != now:
                return True
    return False


def can_match(source: Interpreter, arguments: list[int], poisoned: int | None, after: Trace, hints: list[int]) -> bool:
    """Whether some value of the source's one narrow freeze makes it do what the result did."""
    for choice in [*hints, *range(1 << WIDEST_FREEZE)]:
        try:
            if not disagreement(source.run(arguments, poisoned, [choice]), after):
                return True
        except (UndefinedBehaviour, Inconclusive):
            return True
    return False


def expected_hash(of: Type, trace: Trace) -> int | None:
    state = 0
    for lane in trace.calls + regrouped(trace.returned, of.width, of.bits) + regrouped(trace.memory, 8, 64):
        if not isinstance(lane, int):
            return None
        state = mix(state, lane)
    return state


def interpret(change: Change, cases: list[Case]) -> Fault | None:
    """Compares the two texts on inputs where the source is defined, and adds to `cases` those that lli can judge."""
    rng = random.Random(change.source.text)
    source = Interpreter(change.source.text)
    for attempt in range(INPUTS_TRIED):
        arguments = [argument(rng, change.source) for _ in range(3)]
        poisoned = attempt if attempt < len(arguments) else None
        try:
            before = source.run(arguments, poisoned)
        except (UndefinedBehaviour, Inconclusive):
            continue
        on = f"on {[hex(value) for value in arguments]}, with poison at {poisoned}"
        try:
            choices = [rng.getrandbits(64) for _ in range(4)]
            after = Interpreter.of(change.text).run(arguments, poisoned, choices)
            if disagreement(before, after):
                return Fault("wrong", change, f"{on}:\n{before}\n{after}")
            has_one_choice = len(before.frozen) == 1 and before.frozen[0] <= WIDEST_FREEZE
            if has_one_choice and not can_match(source, arguments, poisoned, after, choices):
                return Fault("wrong", change, f"{on}, no value of the source's freeze gives\n{after}")
        except UndefinedBehaviour:
            return Fault("wrong", change, f"{on}, only the result has undefined behaviour")
        except Inconclusive:
            pass
        expected = expected_hash(change.source.type, before)
        if expected is not None:
            cases.append(Case(change, arguments, expected))
    return None


def caller(of: Type) -> str:
    """Calls a function of this type with 64-bit words."""
    word = f"i{of.bits}"
    narrow, widen = ("bitcast", "bitcast") if of.bits == 64 else ("trunc", "zext")
    lines = [f"define i64 @call.{of.suffix}(ptr %function, i64 %a, i64 %b, i64 %c) {{"]
    for name in "abc":
        lines += [f"%{name}1 = {narrow} i64 %{name} to {word}", f"%{name}2 = bitcast {word} %{name}1 to {of}"]
    lines.append(f"%r = call {of} %function({of} %a2, {of} %b2, {of} %c2, ptr @memory)")
    lines += [f"%r1 = bitcast {of} %r to {word}", f"%r2 = {widen} {word} %r1 to i64", "ret i64 %r2", "}\n"]
    return "\n".join(lines)


def lli(rest: str, cases: list[Case], text_of: Callable[[Change], str]) -> list[Case]:
    """The cases in which lli does not print what is expected."""
    if not cases:
        return []
    changes = dict.fromkeys(case.change for case in cases)
    rows = [
        f"%case {{ ptr @call.{case.change.source.type.suffix}, ptr @{case.change.source.name}, "
        + ", ".join(f"i64 {value}" for value in case.arguments)
        + " }"
        for case in cases
    ]
    parts = [rest.replace(DECLARATIONS, ""), DRIVER, *map(text_of, changes)]
    parts += map(caller, {change.source.type for change in changes})
    parts.append(f"@count = constant i64 {len(cases)}\n@cases = constant [{len(cases)} x %case] [{', '.join(rows)}]\n")
    ran = run(["lli-22", "-O0"], "".join(parts), LLI_SECONDS)
    printed = ran.stdout.split()
    if not printed and "error:" in ran.stderr:
        raise RuntimeError(f"lli does not take the driver: {ran.stderr}")
    differing = [case for case, line in zip(cases, printed) if int(line) != case.expected]
    # If it crashed, it did so in the next case.
    unrun = cases[len(printed) :]
    return differing + unrun[:1] + lli(rest, unrun[1:], text_of)


def execute(rest: str, cases: list[Case]) -> list[Fault]:
    suspects = lli(rest, cases, lambda change: change.text)
    # Where lli and the interpreter differ on the source too, it is the campaign that is at fault.
    disputed = lli(rest, suspects, lambda change: change.source.text)
    faults = {}
    for case in suspects:
        kind = "disputed" if case in disputed else "wrong"
        faults[case.change] = Fault(kind, case.change, f"lli differs on {[hex(value) for value in case.arguments]}")
    return list(faults.values())


class AliveVerdicts(NamedTuple):
    proved: int
    faults: list[Fault]


def alive(program: Path, rest: str, changes: list[Change], folder: Path) -> AliveVerdicts:
    """With undef inputs. What is neither proved nor a fault is undecided."""
    if not changes:
        return AliveVerdicts(0, [])
    (folder / "source.ll").write_text(rest + "".join(change.source.text for change in changes))
    (folder / "target.ll").write_text(rest + "".join(change.text for change in changes))
    ran = run([program, *ALIVE_OPTIONS, folder / "source.ll", folder / "target.ll"], "", 60 + 20 * len(changes))
    numbers = re.findall(r"(\d+) (?:correct|incorrect) transformations", ran.stdout)
    if numbers and numbers[1] == "0":
        return AliveVerdicts(int(numbers[0]), [])
    if len(changes) == 1:
        return AliveVerdicts(0, [Fault("wrong", changes[0], f"Alive2 says:\n{ran.stdout}")] if numbers else [])
    half = len(changes) // 2
    first, second = (alive(program, rest, part, folder) for part in (changes[:half], changes[half:]))
    return AliveVerdicts(first.proved + second.proved, first.faults + second.faults)
