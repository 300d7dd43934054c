"""Measures terms on a machine: their size from llc, and their latency from llvm-mca."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

Term = str | tuple["Term", ...]
TARGETS = Path(__file__).parents[2] / "targets"
COMPARISONS = ["eq", "ne", "ult", "ule", "slt", "sle"]
INSTRUCTIONS = ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor", "shl", "lshr", "ashr"]
# What a call to the runtime library is taken to add, in instructions and in cycles.
CALL = 40
MAX_PRICE = 1000
INSTRUCTION = re.compile(r"(?m)^\t([a-z].*?)\s*(?:#|//|;|@) encoding: \[(.*)\]")
MOVE = re.compile(r"(mov[bwlq]?|mv|v_mov_b32_e32|v?movdqa|v?movaps)\s+%?[a-z]+\d*[a-z]?, %?(?![wx]zr)[a-z]+\d*[a-z]?$")
# What a probe has only because it is a function: the return, the stack frame, and WebAssembly's locals.
FRAME = re.compile(r"^(ret|bx\tlr|s_waitcnt|s_setpc|s_nop|end_|local\.|(push|pop)(q|\.w)?\t)|\bsp\b")
LIBRARY_CALL = re.compile(r"\b__(?!stack_pointer)")


class Machine(NamedTuple):
    triple: str
    options: list[str]
    # Where llvm-mca has no model, each instruction is taken to be one cycle.
    scheduling_cpu: str | None
    register_bits: int
    has_vectors: bool


class Price(NamedTuple):
    size: int
    latency: int
    is_call: bool = False


class Probe(NamedTuple):
    """A term over `?variables` and numbers, at a width. With `lanes`, it is on vectors of that width."""

    term: Term
    width: int
    lanes: int = 0


def parse(text: str) -> Term:
    stack: list[list[Term]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = tuple(stack.pop())
            stack[-1].append(done)
        else:
            stack[-1].append(token)
    return stack[0][0]


def machines_of(target: str) -> list[Machine]:
    """What the `(machine ...)` or the `(stands-for ...)` at the head of a target file says."""
    head, *rest = tuple(parse((TARGETS / f"{target}.target").read_text()))
    if head == "stands-for":
        return [machine for name in rest for machine in machines_of(str(name))]
    facts = {str(fact[0]): str(fact[-1]) for fact in rest}
    options = [f"{option}={facts[key]}" for key, option in (("cpu", "-mcpu"), ("features", "-mattr")) if key in facts]
    architecture = facts["triple"].split("-")[0]
    # Only Arm's calling convention depends on the rest of the triple.
    triple = facts["triple"] if architecture.startswith("thumb") else architecture
    has_vectors = architecture in ("x86_64", "aarch64")
    return [Machine(triple, options, facts.get("timed-as"), int(facts["register-bits"]), has_vectors)]


@dataclass
class Function:
    """A probe as LLVM text."""

    machine: Machine
    parameters: dict[str, int] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def emit(self, text: str, width: int) -> tuple[str, int]:
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}", width

    def value(self, term: Term, width: int) -> tuple[str, int]:
        if isinstance(term, str):
            if term.startswith("?"):
                return f"%{term[1:]}", self.parameters.setdefault(term[1:], width)
            return str((int(term, 0) + (1 << width - 1)) % (1 << width) - (1 << width - 1)), width
        op, *rest = term
        assert isinstance(op, str)
        if re.fullmatch(r"i\d+", op):
            return self.value(rest[0], int(op[1:]))
        values = [self.value(operand, width) for operand in rest]
        typed = [f"i{bits} {name}" for name, bits in values]
        bits = values[-1][1]
        if op in INSTRUCTIONS:
            return self.emit(f"{op} {typed[0]}, {values[1][0]}", bits)
        if op in COMPARISONS:
            return self.emit(f"icmp {op} {typed[0]}, {values[1][0]}", 1)
        if op in ("zext", "sext", "trunc"):
            return self.emit(f"{op} {typed[0]} to i{width}", width)
        if op == "select":
            return self.emit(f"select {', '.join(typed)}", bits)
        if op == "load":
            address, _ = self.emit(f"getelementptr i8, ptr @table, {typed[0]}", 64)
            return self.emit(f"load i8, ptr {address}", 8)
        if op == "unaligned":
            address, _ = self.emit(f"inttoptr {typed[0]} to ptr", bits)
            return self.emit(f"load i32, ptr {address}, align 1", 32)
        if op == "hold":
            register = "v" if self.machine.triple == "amdgcn" else "r"
            self.lines.append(f'call void asm sideeffect "", "{register}"({typed[0]})')
            return "poison", bits
        if op.endswith("overflow"):
            pair, _ = self.emit(f"call {{i{bits}, i1}} @llvm.{op[:4]}.with.overflow.i{bits}({', '.join(typed)})", bits)
            return self.emit(f"extractvalue {{i{bits}, i1}} {pair}, 1", 1)
        if op in ("ucmp", "scmp"):
            return self.emit(f"call i8 @llvm.{op}.i8.i{bits}({', '.join(typed)})", 8)
        if op in ("pdep", "pext"):
            return self.emit(f"call i{bits} @llvm.x86.bmi.{op}.{bits}({', '.join(typed)})", bits)
        if op.startswith("crc32c."):
            data_bits = int(op.removeprefix("crc32c."))
            data = values[1][0] if data_bits == 32 else self.emit(f"trunc {typed[1]} to i{data_bits}", data_bits)[0]
            return self.emit(f"call i32 @llvm.x86.sse42.crc32.32.{data_bits}({typed[0]}, i{data_bits} {data})", 32)
        callee = f"amdgcn.{op}" if op.startswith("mulhi") else f"{'amdgcn.' * op.endswith('24')}{op}.i{bits}"
        flag = ", i1 false" * (op in ("ctlz", "cttz", "abs"))
        return self.emit(f"call i{bits} @llvm.{callee}({', '.join(typed)}{flag})", bits)

    def text(self, name: str, probe: Probe) -> str:
        result, bits = self.value(probe.term, probe.width)
        # RISC-V keeps 32-bit values sign-extended. Other narrow values are extended by the operation that needs it.
        extension = {1: "zeroext ", 32: "signext " * self.machine.triple.startswith("riscv")}
        parameters = ", ".join(f"i{bits} {extension.get(bits, '')}%{name}" for name, bits in self.parameters.items())
        body = "\n".join([*self.lines, f"ret i{bits} {result}"])
        text = f"define i{bits} @{name}({parameters}) nounwind {{\n{body}\n}}\n"
        return on_vectors(text, probe.lanes) if probe.lanes else text


def on_vectors(text: str, lanes: int) -> str:
    text = re.sub(r"(?<=\.)i\d+", rf"v{lanes}\g<0>", text)
    text = re.sub(r"(?<![\w.])i\d+(?! false)\b", rf"<{lanes} x \g<0>>", text)
    # A constant has the lanes of the last type before it.
    constant = re.compile(r"(i\d+)>((?: %\w+,)?) (-?\d+)\b")
    while constant.search(text):
        text = constant.sub(r"\1>\2 splat (\1 \3)", text)
    return text


def run(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


class Instruction(NamedTuple):
    text: str
    byte_count: int


def instructions(body: str) -> list[Instruction]:
    """Those that count. Register moves do only where a branch needs them."""
    found = [Instruction(text, len(code.split(","))) for text, code in INSTRUCTION.findall(body)]
    has_branch = ".LBB" in body
    return [one for one in found if not FRAME.search(one.text) and (has_branch or not MOVE.match(one.text))]


def cycles(machine: Machine, bodies: list[list[Instruction]]) -> list[int]:
    """How long each body takes, its calls and branches aside. The first must be one addition."""
    timed = [[one.text for one in body if not re.search(r"\.L|__|table", one.text)] for body in bodies]
    if machine.scheduling_cpu is None:
        return [len(lines) for lines in timed]
    listing = "".join("# LLVM-MCA-BEGIN\n" + "\n".join(lines) + "\n# LLVM-MCA-END\n" for lines in timed if lines)
    options = [f"-mtriple={machine.triple}", f"-mcpu={machine.scheduling_cpu}", "-iterations=1", "-all-views=false"]
    summaries = iter(re.findall(r"Total Cycles: +(\d+)", run(["llvm-mca-22", *options, "-summary-view"], listing)))
    totals = [int(next(summaries)) if lines else 0 for lines in timed]
    # An addition takes one cycle; the rest of its total is the pipeline's.
    pipeline = totals[0] - 1
    return [max(total - pipeline, 0) for total in totals]


def measure(machine: Machine, probes: list[Probe]) -> dict[Probe, Price]:
    """On a GPU, size is in 32-bit words."""
    probes = [Probe(("add", "?x", "?y"), 32), *probes]
    module = "".join(Function(machine).text(f"f{at}", probe) for at, probe in enumerate(probes))
    module += "@table = internal constant [256 x i8] zeroinitializer\n"
    assembly = run(["llc-22", "-O2", f"-mtriple={machine.triple}", *machine.options, "-show-mc-encoding"], module)
    end = r"\tend_function" if machine.triple == "wasm32" else r"\.Lfunc_end"
    bodies = [instructions(body) for body in re.findall(rf"(?ms)^f\d+:.*?$(.*?)^{end}", assembly)]
    prices = {}
    for probe, body, latency in zip(probes, bodies, cycles(machine, bodies), strict=True):
        size = sum(one.byte_count // 4 for one in body) if machine.triple == "amdgcn" else len(body)
        library = CALL * sum(1 for one in body if LIBRARY_CALL.search(one.text))
        latency = max(latency, 1) if body else 0
        prices[probe] = Price(min(size + library, MAX_PRICE), min(latency + library, MAX_PRICE), library > 0)
    return prices
