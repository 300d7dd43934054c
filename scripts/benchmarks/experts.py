"""Bit-level C as people first write it, after bitsat, beside what an expert writes. Both go through `clang -O2`."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from measure import WORK, optimize, run, table
from native import HEADING, summary, timed

TRICKS = Path(__file__).with_name("tricks")
NEIGHBOURS = Path(__file__).with_name("neighbours")
MACHINES = {
    "x86-64-v3": ["--target=x86_64-linux-gnu", "-march=x86-64-v3"],
    "aarch64": ["--target=aarch64-linux-gnu"],
    "cortex-m4": ["--target=thumbv7em-none-eabi", "-mcpu=cortex-m4"],
    "riscv32": ["--target=riscv32-unknown-elf", "-march=rv32imc"],
}
# What a call to the runtime library counts as.
CALL = 40


class Code(NamedTuple):
    instructions: int
    has_loop: bool

    def is_as_good_as(self, other: "Code") -> bool:
        """Within one instruction, or a tenth."""
        return not self.has_loop and self.instructions <= other.instructions + max(1, other.instructions // 10)


def clang(file: Path, machine: str, output: Path, *options: str) -> Path:
    run("clang-22", "-O2", "-w", "-S", "-ffreestanding", *MACHINES[machine], *options, file, "-o", output)
    return output


def compiled(file: Path, machine: str) -> dict[str, Code]:
    functions = {}
    for part in clang(file, machine, WORK / "code.s").read_text().split("-- Begin function ")[1:]:
        name, body = part.split("-- End function")[0].split("\n", 1)
        lines = re.findall(r"(?m)^\t(?!ret|bx\tlr)[a-z].*", body)
        calls = sum(bool(re.match(r"\t\w+\t__", line)) for line in lines)
        functions[name] = Code(len(lines) + CALL * calls, "Loop Header" in body)
    return functions


def experts(_: list[Path]) -> None:
    rows: list[list[object]] = []
    for folder, machine in itertools.product((TRICKS, NEIGHBOURS), MACHINES):
        seconds = optimize(folder / "naive.c", "--target", machine).seconds
        naive, expert, ours = (
            compiled(file, machine) for file in (folder / "naive.c", folder / "expert.c", WORK / "out.ll")
        )
        led = [name for name in naive if not expert[name].has_loop and not naive[name].is_as_good_as(expert[name])]
        reached = sum(ours[name].is_as_good_as(expert[name]) for name in led)
        longer = sum(
            ours[name].instructions > old.instructions and ours[name].has_loop >= old.has_loop
            for name, old in naive.items()
        )
        rows.append([folder.name, machine, len(led), reached, longer, seconds])
    table(
        "Against an expert",
        "Set | Target | The expert beats clang on | bitsat reaches the expert on | Longer | Seconds",
        rows,
    )

    optimize(TRICKS / "naive.c", "--target=x86-64-v3")
    before = clang(TRICKS / "naive.c", "x86-64-v3", WORK / "naive.ll", "-emit-llvm")
    after = clang(WORK / "out.ll", "x86-64-v3", WORK / "ours.ll", "-emit-llvm")
    table("Speed-up of plain C", HEADING, [["naive.c", *summary(timed(before, after))]])
