"""What bitsat does for real C libraries, in x86-64-v3 machine code.

Cargo fetches the crates that carry them. The libraries are their authors' work, and stay out of the repository.
"""

import json
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from measure import BITSAT, WORK, Run, run, table, total


class Library(NamedTuple):
    crate: str
    version: str
    folder: str
    files: str


LIBRARIES = [
    Library("libz-sys", "1.1.33", "src/zlib", "adler32 crc32 deflate inffast inflate inftrees trees"),
    Library("bzip2-sys", "0.1.13", "bzip2-1.0.8", "blocksort compress decompress huffman"),
    Library("lz4-sys", "1.11.1", "liblz4/lib", "lz4frame xxhash"),
    Library(
        "zstd-sys",
        "2.2.1",
        "zstd/lib",
        "common/entropy_common common/fse_decompress compress/fse_compress compress/zstd_compress_sequences "
        "compress/zstd_ldm decompress/zstd_decompress",
    ),
]
CLANG = ["clang-22", "-O2", "-g", "-w", "--target=x86_64-linux-gnu", "-march=x86-64-v3"]
MACHINE = ["-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3"]
SETTINGS = [["--effort=quick"], ["--effort=normal"], ["--effort=normal", "--confirm"]]
# A win on its own gets its inputs in fixed registers, so moves among registers say nothing about it.
REGISTER_MOVE = re.compile(r"mov[lq]\t%\w+, %\w+$")


def printed(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


@cache
def sources() -> dict[str, list[str]]:
    """For each file, what clang needs to find it and its headers."""
    lines = ["[package]", 'name = "libraries"', 'edition = "2021"', "[lib]", 'path = "none.rs"', "[dependencies]"]
    lines += [f'{each.crate} = {{ version = "={each.version}", default-features = false }}' for each in LIBRARIES]
    manifest = WORK / "Cargo.toml"
    manifest.write_text("\n".join(lines))
    metadata = json.loads(printed(["cargo", "metadata", "-q", "--format-version=1", f"--manifest-path={manifest}"]))
    crates = {package["name"]: Path(package["manifest_path"]).parent for package in metadata["packages"]}
    found = {}
    for library in LIBRARIES:
        root = crates[library.crate] / library.folder
        for file in library.files.split():
            found[f"{library.crate}-{Path(file).name}"] = [f"-I{root}", f"{root / file}.c"]
    return found


def machine_code(module: str) -> dict[str, list[str]]:
    """Each function's instructions."""
    functions = {}
    for part in printed(["llc-22", "-O2", *MACHINE], module).split("-- Begin function ")[1:]:
        name, body = part.split("-- End function")[0].split("\n", 1)
        functions[name] = re.findall(r"(?m)^\t([a-z].*)", body)
    return functions


def function_sizes(folder: Path) -> list[int]:
    return [len(code) for file in sorted(folder.iterdir()) for code in machine_code(file.read_text()).values()]


def win_sizes(report: Path) -> list[tuple[int, int]]:
    """Each win compiled on its own, before and after. One that reads a table cannot be."""
    wins = [win for result in json.loads(report.read_text())["results"] for win in result.get("wins", [])]
    wins = [win for win in wins if "ptr " not in win["before"] + win["after"]]

    def sizes(side: str) -> list[int]:
        module = "\n".join(win[side].replace("@f(", f"@f{number}(") for number, win in enumerate(wins))
        functions = machine_code(printed(["opt-22", "-O2", "-S", *MACHINE], module))
        return [sum(not REGISTER_MOVE.match(line) for line in functions[f"f{number}"]) for number in range(len(wins))]

    return list(zip(sizes("before"), sizes("after")))


def shorter_same_longer(pairs: list[tuple[int, int]]) -> str:
    shorter = sum(after < before for before, after in pairs)
    longer = sum(after > before for before, after in pairs)
    return f"{shorter}; {len(pairs) - shorter - longer}; {longer}"


@cache
def modules() -> Path:
    """A folder with each file's IR."""
    folder = WORK / "real"
    folder.mkdir()
    for name, arguments in sources().items():
        run(*CLANG, *arguments, "-S", "-emit-llvm", "-o", folder / f"{name}.ll")
    return folder


def build(*compiler: str) -> Run:
    """Compiles every file to an object."""
    return total(run(*compiler, *CLANG[1:], *each, "-c", "-o", WORK / "real.o") for each in sources().values())


def real(_: list[Path]) -> None:
    ir, out, report = modules(), WORK / "real-out", WORK / "real.json"
    clang_seconds = build(CLANG[0]).cpu
    before = function_sizes(ir)

    rows: list[list[object]] = []
    for options in SETTINGS:
        command = [BITSAT, "optimize", str(ir), "-o", str(out), f"--report={report}", *options]
        seconds = run(*command).cpu
        after = function_sizes(out)
        functions = shorter_same_longer(list(zip(before, after, strict=True)))
        share = f"{sum(after) / sum(before):.4f}"
        rows.append(
            [
                f"`{' '.join(options)}`",
                shorter_same_longer(win_sizes(report)),
                functions,
                share,
                seconds / clang_seconds,
            ]
        )
    heading = f"Options | Wins shorter; same; longer | Functions likewise | Instructions over clang's {sum(before)}"
    table("Real code", heading + " | CPU over clang's", rows)


def patches(_: list[Path]) -> None:
    """`fix` on the same libraries, and on the plainly written functions that it was not tuned to."""
    plain = [[str(Path(__file__).with_name("neighbours") / "naive.c")]]
    rows: list[list[object]] = []
    for name, files in (("Real code", list(sources().values())), ("`neighbours`", plain)):
        clang = total(run(*CLANG, *each, "-c", "-o", WORK / "real.o") for each in files)
        options = ["--target=x86-64-v3", f"--cache={WORK / 'fix-cache'}"]
        ours = total(run(BITSAT, "fix", file, *options, "--", *flags) for *flags, file in files)
        count = sum(map(int, re.findall(r"(?m)^(\d+) patch", ours.said)))
        rows.append([name, count, ours.said.count(": not patched, as"), ours.cpu, ours.cpu / clang.cpu])
    table("Patches", "Input | Patches | Notes | CPU seconds | Over clang's", rows)
