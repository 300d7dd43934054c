"""Random LLVM functions: small, but with all that bitsat reads, and with enough redundancy that most of them change.

Every function takes three values of one type and a pointer to 32 bytes, so that one driver can call them all.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

TABLES = {
    "counts": (8, [bin(index).count("1") for index in range(16)]),
    "masks": (16, [(1 << index) - 1 for index in range(16)]),
    "noise": (32, [index * 0x9E3779B1 % 2**32 for index in range(16)]),
}
# What a function may call. The driver defines them.
DECLARATIONS = "declare i64 @observe(i64)\ndeclare void @clobber(ptr)\n"
PRELUDE = "!0 = !{}\n" + "".join(
    f"@{name} = private constant [16 x i{width}] [{', '.join(f'i{width} {value}' for value in values)}]\n"
    for name, (width, values) in TABLES.items()
)

FLAGS = {
    "add": ["nuw", "nsw"],
    "sub": ["nuw", "nsw"],
    "mul": ["nuw", "nsw"],
    "shl": ["nuw", "nsw"],
    "lshr": ["exact"],
    "ashr": ["exact"],
    "udiv": ["exact"],
    "sdiv": ["exact"],
    "or": ["disjoint"],
    "trunc": ["nuw", "nsw"],
    "zext": ["nneg"],
    "icmp": ["samesign"],
}
OPERATORS = ["and", "or", "xor", "add", "sub"] * 4 + ["shl", "lshr", "ashr"] * 2 + ["mul"]
DIVISIONS = ["udiv", "sdiv", "urem", "srem"]
PREDICATES = ["eq", "ne", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
# Each has a cheaper form. `a` and `b` are any values, and `k` is a shift amount.
REDUNDANT = [
    "sub or a b and a b",
    "add xor a b and a b",
    "xor xor a b b",
    "sub add a b a",
    "or and a b and a xor b -1",
    "and or a b a",
    "add xor a -1 1",
    "lshr shl a k k",
    "shl lshr a k k",
    "xor or a b xor a b",
    "add add a a a",
    "sub a a",
]
# More of them, each with the operator that takes its result and `b` back to `a`.
INVERTIBLE = {
    "sub or a b and a b": "xor",
    "xor or a b and a b": "xor",
    "add or a b and a b": "sub",
    "add a add 1 xor b -1": "add",
}


class Type(NamedTuple):
    width: int
    # 0 for a scalar.
    lanes: int = 0

    def __str__(self) -> str:
        return f"<{self.lanes} x i{self.width}>" if self.lanes else f"i{self.width}"

    @property
    def bits(self) -> int:
        return self.width * max(self.lanes, 1)

    @property
    def suffix(self) -> str:
        """As the name of an intrinsic has it."""
        return f"v{self.lanes}i{self.width}" if self.lanes else f"i{self.width}"


# Narrow types keep proofs cheap, and make the corners easy to hit.
TYPES = [Type(8)] * 8 + [Type(16), Type(32), Type(32), Type(64), Type(8, 2), Type(8, 4), Type(32, 2)]


class Function(NamedTuple):
    name: str
    type: Type
    text: str


@dataclass
class Builder:
    rng: random.Random
    type: Type
    lines: list[str] = field(default_factory=list)
    # The values of `type` that dominate the next line, oldest first.
    scope: list[str] = field(default_factory=lambda: ["%v0", "%v1", "%v2"])
    block: str = "%v4"
    names: int = 5

    @property
    def truth(self) -> Type:
        return Type(1, self.type.lanes)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def fresh(self) -> str:
        self.names += 1
        return f"%v{self.names - 1}"

    def say(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def emit(self, text: str) -> str:
        name = self.fresh()
        self.say(f"{name} = {text}")
        return name

    def start(self, block: str) -> None:
        self.block = block
        self.lines.append(f"{block[1:]}:")

    def flagged(self, operator: str) -> str:
        return " ".join([operator, *(flag for flag in FLAGS.get(operator, []) if self.chance(0.15))])

    def literal(self, number: Callable[[], int]) -> str:
        if not self.type.lanes:
            return str(number())
        if self.chance(0.7):
            return f"splat (i{self.type.width} {number()})"
        lanes = ["poison" if self.chance(0.05) else number() for _ in range(self.type.lanes)]
        return "<" + ", ".join(f"i{self.type.width} {lane}" for lane in lanes) + ">"

    def number(self) -> int:
        half = 1 << self.type.width - 1
        bit = 1 << self.rng.randrange(self.type.width - 1)
        return self.rng.choice(
            [0, 1, 1, -1, 2, 3, 7, bit, bit - 1, -bit, -half, half - 1, self.rng.randrange(-half, half)]
        )

    def amount(self) -> str:
        return self.literal(lambda: self.rng.randrange(self.type.width))

    def value(self) -> str:
        """Mostly a recent one, so that little of the function is dead."""
        return self.scope[-1 - int(self.rng.expovariate(0.6)) % len(self.scope)]

    def operand(self) -> str:
        if self.chance(0.01):
            return self.rng.choice(["undef", "poison"])
        return self.literal(self.number) if self.chance(0.4) else self.value()

    def binary(self, operator: str, left: str, right: str) -> str:
        return self.emit(f"{self.flagged(operator)} {self.type} {left}, {right}")

    def resize(self, value: str, source: Type, to: Type) -> str:
        if source.width == to.width:
            return value
        cast = "trunc" if to.width < source.width else self.rng.choice(["zext", "zext", "sext"])
        return self.emit(f"{self.flagged(cast)} {source} {value} to {to}")

    def comparison(self) -> str:
        predicate = self.rng.choice(PREDICATES)
        test = self.emit(f"{self.flagged('icmp')} {predicate} {self.type} {self.value()}, {self.operand()}")
        if self.chance(0.2):
            forms = ["and {0} {1}, {2}", "or {0} {1}, {2}", "select {0} {1}, {0} {2}, {0} zeroinitializer"]
            test = self.emit(self.rng.choice(forms).format(self.truth, test, self.comparison()))
        return self.emit(f"freeze {self.truth} {test}") if self.chance(0.1) else test

    def lane(self, vector: str, of: Type) -> str:
        if not of.lanes:
            return vector
        return self.emit(f"extractelement {of} {vector}, i32 {self.rng.randrange(of.lanes)}")

    def condition(self) -> str:
        return self.lane(self.comparison(), self.truth)

    def scalar(self) -> str:
        return self.lane(self.value(), self.type)

    def from_scalar(self, value: str, width: int) -> str:
        element = Type(self.type.width)
        value = self.resize(value, Type(width), element)
        if not self.type.lanes:
            return value
        position = self.rng.randrange(self.type.lanes)
        return self.emit(f"insertelement {self.type} {self.value()}, {element} {value}, i32 {position}")

    def index(self, mask: int) -> str:
        masked = self.emit(f"and i{self.type.width} {self.scalar()}, {mask}")
        return self.resize(masked, Type(self.type.width), Type(64))

    def address(self) -> str:
        offset = self.index(15) if self.chance(0.15) else self.rng.choice([0, 0, 0, 1, 2, 4, 8])
        return self.emit(f"getelementptr inbounds i8, ptr %v3, i64 {offset}") if offset else "%v3"

    # Each of the methods below adds some code, and returns a value of `type`.

    def arithmetic(self) -> str:
        operator = self.rng.choice(OPERATORS)
        if "sh" not in operator:
            return self.binary(operator, self.value(), self.operand())
        if self.chance(0.7):
            return self.binary(operator, self.value(), self.amount())
        amount = self.value()
        if self.chance(0.7):
            amount = self.binary("and", amount, self.literal(lambda: self.type.width - 1))
        return self.binary(operator, self.operand(), amount)

    def division(self) -> str:
        return self.binary(self.rng.choice(DIVISIONS), self.value(), self.operand())

    def term(self, text: str, leaves: dict[str, str]) -> str:
        """The text has each operator before its operands."""
        words = iter(text.split())

        def next_term() -> str:
            word = next(words)
            if word in OPERATORS:
                return self.binary(word, next_term(), next_term())
            return leaves[word] if word in leaves else self.literal(lambda: int(word))

        return next_term()

    def redundancy(self) -> str:
        return self.term(self.rng.choice(REDUNDANT), {"a": self.value(), "b": self.operand(), "k": self.amount()})

    def freeze(self) -> str:
        return self.emit(f"freeze {self.type} {self.value()}")

    def shared_freeze(self) -> str:
        """A store and a later value rest on one freeze, and must go on agreeing about its value."""
        leaves = {"a": self.freeze(), "b": self.operand()}
        term, inverse = self.rng.choice(list(INVERTIBLE.items()))
        stored = self.term(term, leaves)
        self.say(f"store {self.type} {stored}, ptr {self.address()}, align 1")
        return self.binary(inverse, stored, leaves["b"])

    def select(self) -> str:
        return self.emit(
            f"select {self.truth} {self.comparison()}, {self.type} {self.operand()}, {self.type} {self.value()}"
        )

    def casts(self) -> str:
        if self.chance(0.3):
            return self.resize(self.comparison(), self.truth, self.type)
        other = Type(self.rng.choice([4, 8, 16, 32, 64]), self.type.lanes)
        value = self.resize(self.value(), self.type, other)
        if self.chance(0.5):
            value = self.emit(f"{self.flagged(self.rng.choice(OPERATORS))} {other} {value}, {value}")
        return self.resize(value, other, self.type)

    def intrinsic(self) -> str:
        unary = ["ctpop", "bitreverse"] + (["bswap"] if self.type.width >= 16 else [])
        binary = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]
        name = self.rng.choice([*unary, *binary, "ctlz", "cttz", "abs", "fshl", "fshr"])
        arguments = [f"{self.type} {self.value()}"]
        if name in ("ctlz", "cttz", "abs"):
            arguments.append(f"i1 {self.rng.choice(['true', 'false'])}")
        elif name not in unary:
            arguments += [f"{self.type} {self.operand()}" for _ in range(1 if name in binary else 2)]
        return self.emit(f"call {self.type} @llvm.{name}.{self.type.suffix}({', '.join(arguments)})")

    def aggregate(self) -> str:
        element = f"i{self.type.width}"
        pair = f"{{ {element}, i1 }}"
        if self.chance(0.6):
            name = self.rng.choice(["uadd", "sadd", "usub", "ssub", "umul", "smul"])
            arguments = f"{element} {self.scalar()}, {element} {self.scalar()}"
            whole = self.emit(f"call {pair} @llvm.{name}.with.overflow.{element}({arguments})")
        else:
            whole = self.emit(f"insertvalue {pair} poison, {element} {self.scalar()}, 0")
            whole = self.emit(f"insertvalue {pair} {whole}, i1 {self.condition()}, 1")
        self.scope.append(self.from_scalar(self.emit(f"extractvalue {pair} {whole}, 0"), self.type.width))
        return self.from_scalar(self.emit(f"extractvalue {pair} {whole}, 1"), 1)

    def shuffle(self) -> str:
        shape = self.type if self.type.lanes else Type(self.type.width // 2, 2)
        sides = [self.value(), self.value()]
        if shape != self.type:
            sides = [self.emit(f"bitcast {self.type} {side} to {shape}") for side in sides]
        mask = ", ".join(f"i32 {self.rng.randrange(2 * shape.lanes)}" for _ in range(shape.lanes))
        value = self.emit(f"shufflevector {shape} {sides[0]}, {shape} {sides[1]}, <{shape.lanes} x i32> <{mask}>")
        return value if shape == self.type else self.emit(f"bitcast {shape} {value} to {self.type}")

    def table(self) -> str:
        name, (width, _) = self.rng.choice(list(TABLES.items()))
        # The last mask can run off the end.
        index = self.index(self.rng.choice([15, 15, 7, 31]))
        address = self.emit(f"getelementptr inbounds [16 x i{width}], ptr @{name}, i64 0, i64 {index}")
        return self.from_scalar(self.emit(f"load i{width}, ptr {address}, align 1"), width)

    def load(self) -> str:
        promise = ", !noundef !0" if self.chance(0.2) else ""
        if self.chance(0.4):
            return self.from_scalar(self.emit(f"load i8, ptr {self.address()}, align 1{promise}"), 8)
        return self.emit(f"load {self.type}, ptr {self.address()}, align 1{promise}")

    def store(self) -> str:
        self.say(f"store {self.type} {self.value()}, ptr {self.address()}, align 1")
        return self.value()

    def byte_addresses(self) -> list[str]:
        """Of a few adjacent bytes, in either order."""
        start, count = self.rng.choice([0, 0, 1, 4, 9]), self.rng.choice([2, 2, 3, 4])
        offsets = list(range(start, start + count))[:: self.rng.choice([1, -1])]
        return [self.emit(f"getelementptr inbounds i8, ptr %v3, i64 {at}") if at else "%v3" for at in offsets]

    def interruption(self) -> None:
        """Sometimes, something that the accesses of a word may not be moved past."""
        if self.chance(0.08):
            self.rng.choice([self.store, self.call, self.load])()

    def loaded_word(self) -> str:
        word = "0"
        for place, address in enumerate(self.byte_addresses()):
            byte = self.emit(f"load i8, ptr {address}, align 1")
            self.interruption()
            shifted = self.emit(f"shl i32 {self.resize(byte, Type(8), Type(32))}, {8 * place}")
            merged = self.emit(f"{self.flagged(self.rng.choice(['or', 'or', 'add', 'xor']))} i32 {shifted}, {word}")
            if self.chance(0.1):
                # Poison in this byte is hidden when the test fails.
                merged = self.emit(f"select i1 {self.condition()}, i32 {merged}, i32 {word}")
            word = merged
        return self.from_scalar(word, 32)

    def stored_word(self) -> str:
        word = self.resize(self.scalar(), Type(self.type.width), Type(32))
        for place, address in enumerate(self.byte_addresses()):
            byte = self.resize(self.emit(f"{self.flagged('lshr')} i32 {word}, {8 * place}"), Type(32), Type(8))
            self.say(f"store i8 {byte}, ptr {address}, align 1")
            self.interruption()
        return self.value()

    def two_results(self) -> str:
        """An exchange by `xor`, whose shared mask dies only if both results are rewritten."""
        first, second = self.value(), self.value()
        is_greater = self.emit(f"icmp {self.rng.choice(['ugt', 'sgt'])} {self.type} {first}, {second}")
        difference = self.binary("xor", first, second)
        mask = self.binary("and", difference, self.emit(f"sext {self.truth} {is_greater} to {self.type}"))
        low, high = self.binary("xor", first, mask), self.binary("xor", second, mask)
        self.say(f"store {self.type} {low}, ptr {self.address()}, align 1")
        return high

    def bit_loop(self) -> str:
        """A count, a scan or a fold over the bits of a byte, perhaps behind a test that skips it."""
        start = self.resize(self.scalar(), Type(self.type.width), Type(8))
        entry, head, after, word, total = self.block, *(self.fresh() for _ in range(4))
        is_guarded = self.chance(0.5)
        if is_guarded:
            self.say(f"br i1 {self.emit(f'icmp eq i8 {start}, 0')}, label {after}, label {head}")
        else:
            self.say(f"br label {head}")
        self.start(head)
        phis_at = len(self.lines)
        addend = self.rng.choice(["1", word, self.emit(f"and i8 {word}, 1")])
        new_total = self.emit(f"{self.flagged(self.rng.choice(['add', 'add', 'xor', 'or']))} i8 {total}, {addend}")
        if self.chance(0.3):
            rest = self.emit(f"and i8 {word}, {self.emit(f'add i8 {word}, -1')}")
        else:
            rest = self.emit(f"{self.rng.choice(['lshr', 'lshr', 'shl'])} i8 {word}, {self.rng.choice([1, 1, 2])}")
        self.say(f"br i1 {self.emit(f'icmp eq i8 {rest}, 0')}, label {after}, label {head}")
        self.lines[phis_at:phis_at] = [
            f"  {word} = phi i8 [ {start}, {entry} ], [ {rest}, {head} ]",
            f"  {total} = phi i8 [ 0, {entry} ], [ {new_total}, {head} ]",
        ]
        self.start(after)
        if is_guarded:
            new_total = self.emit(f"phi i8 [ 0, {entry} ], [ {new_total}, {head} ]")
        return self.from_scalar(new_total, 8)

    def call(self) -> str:
        if self.chance(0.3):
            self.say("call void @clobber(ptr %v3)")
            return self.value()
        argument = self.resize(self.scalar(), Type(self.type.width), Type(64))
        result = self.emit(f"call i64 @observe(i64 {argument})")
        return self.from_scalar(result, 64) if self.chance(0.5) else self.value()

    def assume(self) -> str:
        self.say(f"call void @llvm.assume(i1 {self.condition()})")
        return self.value()

    def arms(self, blocks: list[str], join: str, edges: list[str]) -> str:
        """Fills blocks, each of which goes on to `join` unless it leaves the function, and joins their values.

        `edges` has a target for each edge out of the current block.
        """
        outer = self.scope
        head = self.block
        # The same value on every edge leaves the branch with nothing to decide.
        common = self.value() if self.chance(0.25) else None
        incoming = [f"[ {common or self.operand()}, {head} ]"] if join in edges else []
        for block in blocks:
            self.scope = list(outer)
            self.start(block)
            if block in edges and self.chance(0.3):
                entries = [f"[ {self.operand()}, {head} ]"] * edges.count(block)
                self.scope.append(self.emit(f"phi {self.type} {', '.join(entries)}"))
            self.statements(self.rng.randrange(3), nests=self.chance(0.1))
            if incoming and self.chance(0.15):
                self.say(self.rng.choice(["unreachable", f"ret {self.type} {self.value()}"]))
            else:
                incoming.append(f"[ {common or self.operand()}, {self.block} ]")
                self.say(f"br label {join}")
        self.scope = outer
        self.start(join)
        return self.emit(f"phi {self.type} {', '.join(incoming)}")

    def branch(self) -> str:
        test = self.condition()
        then, otherwise, join = self.fresh(), self.fresh(), self.fresh()
        if self.chance(0.5):
            self.say(f"br i1 {test}, label {then}, label {otherwise}")
            return self.arms([then, otherwise], join, [then, otherwise])
        self.say(f"br i1 {test}, label {then}, label {join}")
        return self.arms([then], join, [then, join])

    def switch(self) -> str:
        element = f"i{self.type.width}"
        value = self.scalar()
        if self.chance(0.6):
            value = self.emit(f"and {element} {value}, 3")
        blocks = [self.fresh() for _ in range(self.rng.randint(2, 3))]
        targets = self.rng.choices(blocks, k=2)
        cases = [f"    {element} {case}, label {target}" for case, target in zip(self.rng.sample(range(5), 2), targets)]
        self.lines += [f"  switch {element} {value}, label {blocks[0]} [", *cases, "  ]"]
        return self.arms(blocks, self.fresh(), [blocks[0], *targets])

    def loop(self) -> str:
        """It counts a few rounds, or takes the bits of a value one by one, so it always ends."""
        element = f"i{self.type.width}"
        if self.chance(0.5):
            start = self.emit(f"and {element} {self.scalar()}, {self.rng.choice([3, 7, 15])}")
            step = self.rng.choice(["lshr {} {}, 1", "udiv {} {}, 3"])
        else:
            start = str(self.rng.randint(1, 4))
            step = "add {} {}, -1"
        entry, initial = self.block, self.operand()
        head, after, counter, carried = self.fresh(), self.fresh(), self.fresh(), self.fresh()
        self.say(f"br label {head}")
        self.start(head)
        phis_at = len(self.lines)
        self.scope.append(self.from_scalar(counter, self.type.width))
        self.scope.append(carried)
        self.statements(self.rng.randint(1, 2), nests=self.chance(0.15))
        following = self.emit(step.format(element, counter))
        self.say(f"br i1 {self.emit(f'icmp eq {element} {following}, 0')}, label {after}, label {head}")
        self.lines[phis_at:phis_at] = [
            f"  {counter} = phi {element} [ {start}, {entry} ], [ {following}, {self.block} ]",
            f"  {carried} = phi {self.type} [ {initial}, {entry} ], [ {self.scope[-1]}, {self.block} ]",
        ]
        latch = self.block
        self.start(after)
        if self.chance(0.5):
            return self.emit(f"phi {self.type} [ {self.scope[-1]}, {latch} ]")
        return self.scope[-1]

    def statements(self, count: int, nests: bool) -> None:
        weights: dict[Callable[[], str], int] = {
            self.arithmetic: 16,
            self.redundancy: 12,
            self.freeze: 7,
            self.shared_freeze: 4,
            self.select: 5,
            self.casts: 3,
            self.intrinsic: 3,
            self.division: 2,
            self.aggregate: 1,
            self.shuffle: 4 if self.type.lanes else 1,
            self.table: 1,
            self.load: 3,
            self.store: 6,
            self.loaded_word: 2,
            self.stored_word: 2,
            self.two_results: 1,
            self.call: 3,
            self.assume: 1,
        }
        if nests:
            weights |= {self.branch: 7, self.switch: 2, self.loop: 3, self.bit_loop: 3}
        for statement in self.rng.choices(list(weights), list(weights.values()), k=count):
            self.scope.append(statement())


def numbered(rng: random.Random, text: str) -> str:
    """Gives some or all of the values and blocks numbers in place of names. LLVM wants those in order."""
    share = rng.choice([0, 0.5, 1])
    header, body = text.split("\n", 1)
    defined = re.findall(r"%v(\d+)", header) + re.findall(r"(?m)^(?:  %)?v(\d+)(?::| =)", body)
    numbers = {name: number for number, name in enumerate(name for name in defined if rng.random() < share)}
    text = re.sub(r"(?m)(%|^)v(\d+)", lambda use: f"{use[1]}{numbers[use[2]]}" if use[2] in numbers else use[0], text)
    # The number of the first block goes without saying.
    return re.sub(r"\{\n\d+:\n", "{\n", text, count=1)


def function(seed: int, index: int) -> Function:
    """The same for the same seed and index, whatever else is generated."""
    rng = random.Random(f"{seed}/{index}")
    builder = Builder(rng, rng.choice(TYPES))
    builder.start(builder.block)
    builder.statements(rng.randint(2, 5), nests=True)
    builder.say(f"ret {builder.type} {builder.scope[-1]}")

    promises = ["", "", "noundef ", "noundef ", f"range(i{builder.type.width} 0, {rng.choice([2, 8, 100])}) "]
    parameters = "".join(f"{builder.type} {rng.choice(promises)}%v{number}, " for number in range(3))
    returned = f"{'noundef ' if builder.chance(0.1) else ''}{builder.type}"
    text = "\n".join([f"define {returned} @f{index}({parameters}ptr noundef %v3) {{", *builder.lines, "}\n"])
    return Function(f"f{index}", builder.type, numbered(rng, text))
