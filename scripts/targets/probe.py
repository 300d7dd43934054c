"""Measures terms on a machine: their size from llc, and their latency from llvm-mca."""

import re
import subprocess
from dataclasses import dataclass, field
from typing import NamedTuple

Term = str | tuple["Term", ...]
COMPARISONS = ["eq", "ne", "ult", "ule", "slt", "sle"]
INSTRUCTIONS = ["add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "and", "or", "xor", "shl", "lshr", "ashr"]
# What a call to the runtime library is taken to add, in instructions and in cycles.
CALL = 40
MOVE = re.compile(r"(mov[bwlq]?|mv|v_mov_b32_e32)\s+%?[a-z]+\d*[a-z]?, %?(?![wx]zr)[a-z]+\d*[a-z]?$")


class Machine(NamedTuple):
    triple: str
    options: list[str]
    scheduling_cpu: str


class Price(NamedTuple):
    size: int
    latency: int


class Probe(NamedTuple):
    """A term over `?variables` and numbers, at a width."""

    term: Term
    width: int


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
        if op == "hold":
            register = "v" if self.machine.triple == "amdgcn" else "r"
            self.lines.append(f'call void asm sideeffect "", "{register}"({typed[0]})')
            return "poison", bits
        if op.endswith("overflow"):
            pair, _ = self.emit(f"call {{i{bits}, i1}} @llvm.{op[:4]}.with.overflow.i{bits}({', '.join(typed)})", bits)
            return self.emit(f"extractvalue {{i{bits}, i1}} {pair}, 1", 1)
        if op in ("ucmp", "scmp"):
            return self.emit(f"call i8 @llvm.{op}.i8.i{bits}({', '.join(typed)})", 8)
        callee = f"amdgcn.{op}" if op.startswith("mulhi") else f"{'amdgcn.' * op.endswith('24')}{op}.i{bits}"
        flag = ", i1 false" * (op in ("ctlz", "cttz", "abs"))
        return self.emit(f"call i{bits} @llvm.{callee}({', '.join(typed)}{flag})", bits)

    def text(self, name: str, probe: Probe) -> str:
        result, bits = self.value(*probe)
        # RISC-V keeps 32-bit values sign-extended. Other narrow values are extended by the operation that needs it.
        extension = {1: "zeroext ", 32: "signext " * self.machine.triple.startswith("riscv")}
        parameters = ", ".join(f"i{bits} {extension.get(bits, '')}%{name}" for name, bits in self.parameters.items())
        body = "\n".join([*self.lines, f"ret i{bits} {result}"])
        return f"define i{bits} @{name}({parameters}) nounwind {{\n{body}\n}}\n"


def run(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def measure(machine: Machine, probes: list[Probe]) -> dict[Probe, Price]:
    """The return is not counted, nor register moves unless a branch needs them. On a GPU, size is in 32-bit words."""
    probes = [Probe(("add", "?x", "?y"), 32), *probes]
    module = "".join(Function(machine).text(f"f{at}", probe) for at, probe in enumerate(probes))
    module += "@table = internal constant [256 x i8] zeroinitializer\n"
    assembly = run(["llc-22", "-O2", f"-mtriple={machine.triple}", *machine.options, "-show-mc-encoding"], module)
    sizes, regions = [], []
    for body in re.findall(r"(?ms)^f\d+:.*?$(.*?)^\.Lfunc_end", assembly):
        lines = re.findall(r"(?m)^\t(?!ret|s_waitcnt|s_setpc|s_nop)([a-z].*?)\s*(?:#|//|;) encoding: \[(.*)\]", body)
        kept = [(text, len(code.split(","))) for text, code in lines if ".LBB" in body or not MOVE.match(text)]
        calls = CALL * sum("__" in text for text, _ in kept)
        sizes.append(calls + sum(length // 4 if machine.triple == "amdgcn" else 1 for _, length in kept))
        regions.append((calls, [text for text, _ in kept if not re.search(r"\.L|__|table", text)]))
    assert len(sizes) == len(probes)
    listing = "".join("# LLVM-MCA-BEGIN\n" + "\n".join(lines) + "\n# LLVM-MCA-END\n" for _, lines in regions if lines)
    options = [f"-mtriple={machine.triple}", f"-mcpu={machine.scheduling_cpu}", "-iterations=1", "-all-views=false"]
    timing = run(["llvm-mca-22", *options, "-summary-view"], listing)
    cycles = iter(map(int, re.findall(r"Total Cycles: +(\d+)", timing)))
    totals = [calls + next(cycles) if lines else 0 for calls, lines in regions]
    # The first probe, one addition, takes one cycle; the rest of its total is the pipeline's.
    latencies = [max(total - totals[0] + 1, min(size, 1)) for total, size in zip(totals, sizes)]
    return {probe: Price(min(size, 1000), min(latency, 1000)) for probe, size, latency in zip(probes, sizes, latencies)}
