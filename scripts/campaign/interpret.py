"""Runs a function's text with poison and undefined behaviour, which a machine does not show.

It picks the inputs on which lli's answer means something, and it sees a result that is poison where its source is not.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import operators
from generate import TABLES, Type
from operators import ARBITRARY, POISON, UNKNOWN, Inconclusive, Lane, UndefinedBehaviour

# The lanes of a vector or the fields of a struct. A scalar has one, and a pointer is a number.
Value = tuple[Lane, ...]
WORD = 2**64
# Of the hash that the driver keeps of a run's calls.
MULTIPLIER = 0x9E3779B97F4A7C15
MOST_STEPS = 5000
# So far apart that an index does not get from one to another.
ADDRESSES = {name: (number + 1) << 48 for number, name in enumerate(["memory", *TABLES])}
TABLE_BYTES = {
    ADDRESSES[name] + offset: byte
    for name, (width, values) in TABLES.items()
    for offset, byte in enumerate(b"".join(value.to_bytes(width // 8, "little") for value in values))
}

TYPE = r"<\d+ x i\d+>|\{[^}]*\}|\bi\d+\b|\bptr\b"
OPERAND = r"[%@][\w.]+|-?\d+\b|splat \([^)]*\)|<i[^>]*>|true|false|poison|undef|zeroinitializer"
TYPED = re.compile(rf"({TYPE}) (noundef |range\([^)]*\) )?({OPERAND})")
FLAG = re.compile(r"\b(?:nuw|nsw|exact|disjoint|nneg|samesign|noundef)\b")


class Trace(NamedTuple):
    """All that a caller can see."""

    returned: Value
    # The argument of each call, or all ones for one of `clobber`.
    calls: Value
    memory: Value
    # Besides, the width of each lane of poison that was frozen.
    frozen: list[int]


class Operand(NamedTuple):
    type: Type
    # A name, or a constant.
    source: str | Value


class Instruction(NamedTuple):
    name: str
    opcode: str
    text: str
    flags: list[str]
    operands: list[Operand]
    labels: list[str]
    # Of a call, a load or a cast.
    result: Type


def read_type(text: str) -> Type:
    """A struct is taken for its first field's type, with two lanes."""
    numbers = [int(number) for number in re.findall(r"\d+", text)] or [64]
    if text.startswith("<"):
        return Type(numbers[1], numbers[0])
    return Type(numbers[0], 2 if text.startswith("{") else 0)


def read_operand(of: Type, text: str) -> Operand:
    if text.startswith("%"):
        return Operand(of, text)
    if text.startswith("@"):
        if text[1:] not in ADDRESSES:
            raise Inconclusive
        return Operand(of, (ADDRESSES[text[1:]],))
    named: dict[str, Lane] = {"true": 1, "false": 0, "zeroinitializer": 0, "poison": POISON, "undef": ARBITRARY}
    words = re.findall(r"i\d+ ([-\w]+)", text) or [text]
    lanes = tuple(named[word] if word in named else int(word) % (1 << of.width) for word in words)
    return Operand(of, lanes * max(of.lanes, 1) if len(lanes) == 1 else lanes)


def read_instruction(line: str) -> Instruction:
    name, _, text = re.sub(r"\btail ", "", line).rpartition(" = ")
    opcode = text.split()[0]
    types = [read_type(each) for each in re.findall(TYPE, text)] or [Type(0)]
    labels = re.findall(r"label (%[\w.]+)", text)
    arguments = text.split("(", 1)[1] if opcode == "call" else text
    operands = [read_operand(read_type(of), value) for of, _, value in TYPED.findall(arguments)]
    if opcode == "phi":
        pairs = re.findall(rf"\[ ?({OPERAND}), (%[\w.]+) ?\]", text)
        operands = [read_operand(types[0], value) for value, _ in pairs]
        labels = [label for _, label in pairs]
    elif opcode == "icmp" or opcode in operators.BINARY:
        # The second operand has no type of its own.
        operands[1:] = [read_operand(types[0], re.findall(rf", ({OPERAND})$", text)[0])]
    result = types[0] if opcode in ("call", "load") else types[-1]
    if " to <" in text:
        result = read_type(text.split(" to ")[1])
    return Instruction(name, opcode, text, FLAG.findall(text), operands, labels, result)


def settled(lane: Lane) -> int:
    """A lane that must not be poison."""
    if lane is POISON:
        raise UndefinedBehaviour
    if not isinstance(lane, int):
        raise Inconclusive
    return lane


def check_noundef(value: Value) -> None:
    for lane in value:
        settled(lane)


def strictly(compute: Callable[..., Lane], width: int, lanes: Sequence[Lane], is_total: bool = False) -> Lane:
    """An operator that poison passes through. A total one makes none of its own."""
    if POISON in lanes:
        return POISON
    if UNKNOWN in lanes or ARBITRARY in lanes:
        return ARBITRARY if is_total and UNKNOWN not in lanes else UNKNOWN
    result = compute(*lanes)
    return result % (1 << width) if isinstance(result, int) else result


def select(condition: Lane, then: Lane, otherwise: Lane) -> Lane:
    if isinstance(condition, int):
        return then if condition else otherwise
    return POISON if condition is POISON else UNKNOWN


def regrouped(lanes: Sequence[Lane], width: int, to: int) -> Value:
    """The same bits in lanes of another width, little end first."""

    def part(start: int) -> Lane:
        def joined(*numbers: int) -> int:
            return sum(number << place * width for place, number in enumerate(numbers)) >> start % width

        return strictly(joined, to, lanes[start // width : (start + to - 1) // width + 1], is_total=True)

    return tuple(part(start) for start in range(0, len(lanes) * width, to))


def mix(state: int, number: int) -> int:
    return (state + number + 1) * MULTIPLIER % WORD


def initial_memory(arguments: Sequence[int]) -> list[int]:
    return [*arguments, arguments[0] ^ arguments[1]]


class Run:
    def __init__(self, arguments: Sequence[int], choices: Sequence[int]) -> None:
        self.choices = choices
        self.frozen: list[int] = []
        self.values: dict[str, Value] = {}
        self.calls: list[Lane] = []
        self.hash: Lane = 0
        self.memory = dict(enumerate(regrouped(initial_memory(arguments), 64, 8), ADDRESSES["memory"]))

    def value(self, operand: Operand) -> Value:
        return self.values[operand.source] if isinstance(operand.source, str) else operand.source

    def freeze(self, lane: Lane, width: int) -> Lane:
        if isinstance(lane, int):
            return lane
        self.frozen.append(width)
        if lane is POISON and len(self.frozen) <= len(self.choices):
            return self.choices[len(self.frozen) - 1] % (1 << width)
        return ARBITRARY

    def load(self, pointer: Lane, of: Type) -> Value:
        places = range(settled(pointer), settled(pointer) + of.bits // 8)
        if not all(place in self.memory or place in TABLE_BYTES for place in places):
            raise UndefinedBehaviour
        return regrouped([self.memory.get(place, TABLE_BYTES.get(place, 0)) for place in places], 8, of.width)

    def store(self, pointer: Lane, of: Type, value: Value) -> None:
        for place, byte in enumerate(regrouped(value, of.width, 8), settled(pointer)):
            if place not in self.memory:
                raise UndefinedBehaviour
            self.memory[place] = byte

    def observe(self, argument: Lane) -> Lane:
        self.calls.append(argument)
        # Where the source passes poison, a result may pass anything, and then gets another answer.
        self.hash = mix(self.hash, argument) if isinstance(self.hash, int) and isinstance(argument, int) else UNKNOWN
        return self.hash

    def call(self, instruction: Instruction, values: list[Value]) -> Value:
        callee = re.findall(r"@([\w.]+)", instruction.text)[0]
        if callee == "observe":
            return (self.observe(values[0][0]),)
        if callee == "clobber":
            self.store(values[0][0], Type(64), (self.observe(WORD - 1),))
            return ()
        if callee == "llvm.assume":
            if not settled(values[0][0]):
                raise UndefinedBehaviour
            return ()
        name = re.sub(r"^llvm\.|\.(v\d+)?i\d+", "", callee)
        width = instruction.operands[0].type.width
        if name.endswith(".with.overflow"):
            if instruction.operands[0].type.lanes:
                raise Inconclusive
            pair = [value[0] for value in values]
            result = strictly(partial(operators.exactly, name[:4], width), width, pair)
            return (result, strictly(partial(operators.overflows, name[:4], width), 1, pair))
        if name in ("ctlz", "cttz", "abs"):
            values[1] *= len(values[0])
        compute = partial(operators.intrinsic, name, width)
        return tuple(strictly(compute, instruction.result.width, lanes) for lanes in zip(*values))

    def address(self, instruction: Instruction, values: list[Value]) -> Lane:
        """Only the last index is ever other than 0. It counts elements of the first type named."""
        stride = int(re.findall(r"\bi(\d+)", instruction.text)[0]) // 8
        width = instruction.operands[-1].type.width
        lanes = [values[0][0], values[-1][0]]
        return strictly(lambda base, index: base + stride * operators.signed(index, width), 64, lanes)

    def execute(self, instruction: Instruction) -> Value:
        _, opcode, text, flags, operands, _, result = instruction
        values = [self.value(operand) for operand in operands]
        of = operands[0].type

        def lanewise(compute: Callable[..., Lane], width: int) -> Value:
            is_total = not flags and opcode not in operators.SHIFTS
            return tuple(strictly(compute, width, lanes, is_total) for lanes in zip(*values))

        if opcode in operators.DIVISIONS:
            for left, right in zip(*values):
                operators.check_division(opcode, of.width, left, right)
        if opcode in operators.BINARY:
            return lanewise(partial(operators.binary, opcode, flags, of.width), of.width)
        match opcode:
            case "icmp":
                return lanewise(partial(operators.compare, text.split()[1 + len(flags)], flags, of.width), 1)
            case "trunc" | "zext" | "sext":
                return lanewise(partial(operators.cast, opcode, flags, of.width, result.width), result.width)
            case "bitcast":
                return regrouped(values[0], of.width, result.width)
            case "freeze":
                return tuple(self.freeze(lane, of.width) for lane in values[0])
            case "select":
                conditions = values[0] * (len(values[1]) // len(values[0]))
                return tuple(map(select, conditions, values[1], values[2]))
            case "extractelement":
                return (values[0][settled(values[1][0])],)
            case "extractvalue":
                return (values[0][int(text.split()[-1])],)
            case "insertelement" | "insertvalue":
                position = int(text.split()[-1])
                return values[0][:position] + values[1] + values[0][position + 1 :]
            case "shufflevector":
                return tuple((values[0] + values[1])[at] if isinstance(at, int) else POISON for at in values[2])
            case "getelementptr":
                return (self.address(instruction, values),)
            case "load":
                loaded = self.load(values[0][0], result)
                if "noundef" in flags:
                    check_noundef(loaded)
                return loaded
            case "store":
                self.store(values[1][0], of, values[0])
                return ()
            case "call":
                return self.call(instruction, values)
        raise Inconclusive

    def successor(self, terminator: Instruction) -> str:
        if not terminator.operands:
            return terminator.labels[0]
        tested, *cases = [settled(self.value(operand)[0]) for operand in terminator.operands]
        if terminator.opcode == "br":
            return terminator.labels[1 - tested]
        return terminator.labels[1 + cases.index(tested) if tested in cases else 0]


class Interpreter:
    def __init__(self, text: str) -> None:
        header, *lines = re.sub(r"\[\n[^\]]*\]", lambda cases: cases[0].replace("\n", " "), text).splitlines()
        self.returns_noundef = "noundef" in header.split("@")[0]
        self.parameters = TYPED.findall(header.split("(", 1)[1])
        self.entry = f"%{sum(name[1:].isdigit() for _, _, name in self.parameters)}"
        self.blocks: dict[str, list[Instruction]] = {}
        block = self.entry
        for line in filter(None, (line.split(";")[0].strip() for line in lines[:-1])):
            if not line.endswith(":"):
                self.blocks.setdefault(block, []).append(read_instruction(line))
                continue
            block = f"%{line[:-1]}"
            if not self.blocks:
                self.entry = block

    @staticmethod
    @lru_cache(maxsize=1)
    def of(text: str) -> "Interpreter":
        return Interpreter(text)

    def bind(self, run: Run, arguments: Sequence[int], poisoned: int | None) -> None:
        for position, (type_text, promise, name) in enumerate(self.parameters[:-1]):
            of = read_type(type_text)
            lanes = regrouped([arguments[position] % (1 << of.bits)], of.bits, of.width)
            if position == poisoned:
                lanes = (POISON, *lanes[1:])
            if promise.startswith("range"):
                end = int(re.findall(r"\d+", promise)[-1])
                lanes = tuple(lane if isinstance(lane, int) and lane < end else POISON for lane in lanes)
            elif promise:
                check_noundef(lanes)
            run.values[name] = lanes
        run.values[self.parameters[-1][2]] = (ADDRESSES["memory"],)

    def run(self, arguments: Sequence[int], poisoned: int | None, choices: Sequence[int] = ()) -> Trace:
        """The first lane of the argument at `poisoned` is poison. The first freezes of poison give `choices`."""
        run = Run(arguments, choices)
        self.bind(run, arguments, poisoned)
        previous, block = "", self.entry
        for _ in range(MOST_STEPS):
            *body, terminator = self.blocks[block]
            phis = [each for each in body if each.opcode == "phi"]
            run.values |= {phi.name: run.value(phi.operands[phi.labels.index(previous)]) for phi in phis}
            for instruction in body[len(phis) :]:
                run.values[instruction.name] = run.execute(instruction)
            if terminator.opcode == "unreachable":
                raise UndefinedBehaviour
            if terminator.opcode == "ret":
                returned = run.value(terminator.operands[0])
                if self.returns_noundef:
                    check_noundef(returned)
                return Trace(returned, tuple(run.calls), tuple(run.memory.values()), run.frozen)
            previous, block = block, run.successor(terminator)
        raise Inconclusive
