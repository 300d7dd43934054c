"""Projects in C and in C++."""

import json
from random import Random

import c_idioms
import c_surroundings
from project import WIDTHS, Project, fill, inputs

SANITIZE = ["-w", "-O1", "-fsanitize=undefined,address", "-fno-sanitize-recover=all"]
CONFIGURATIONS = [["-DDEPTH=8", "-DNDEBUG"], ["-DDEPTH=6", "-DTRACING"]]
SHARED_FUNCTIONS = 2

HARNESS = """\
#include <assert.h>
#include <stdint.h>
void show(uint64_t value);
int is_shown(uint64_t value);
extern unsigned t;
#ifdef TRACING
#define TRACE(value) show(value)
#else
#define TRACE(value) ((void)0)
#endif
#ifdef __cplusplus
template <class Other> void overloaded(Other value) { show(sizeof value); show(Other(-1) < 0); show(value); }
inline void overloaded(bool value) { show(101); show(value); }
inline void overloaded(char value) { show(102); show(value); }
inline void overloaded(int value) { show(103); show(value); }
inline void overloaded(long value) { show(104); show(value); }
#endif
"""

MAIN = """\
#include "harness.h"
#include <stdio.h>
static uint64_t hash;
unsigned t = 12345;
void show(uint64_t value) { hash = ((hash ^ hash >> 29) + value + 1) * 0x9e3779b97f4a7c15u; }
int is_shown(uint64_t value) { show(value); return 1; }
static const uint64_t inputs[][2] = {$inputs};
static void run(const char *name, void (*function)(uint64_t, uint64_t)) {
    hash = 0;
    for (unsigned i = 0; i < sizeof inputs / sizeof *inputs; i++)
        function(inputs[i][0], inputs[i][1]);
    printf("%s %llx\\n", name, (unsigned long long)hash);
}
$declarations
int main(void) {
    $runs
}
"""

INCLUSION = """\
#define word uint${width}_t
#define NAME(name) name##_$width
#include "shared.h"
#undef word
#undef NAME
"""
TYPEDEF = """\
typedef uint${width}_t word;
#define NAME(name) name##_$width
#include "shared.h"
"""


def signature(name: str) -> str:
    return f"void {name}(uint64_t a, uint64_t b)"


def case(random: Random, name: str, surroundings: list[str]) -> str:
    names = c_idioms.choose(random, random.choice(WIDTHS), may_be_signed=True)
    return fill(random.choice(surroundings), {**names, "f": name, "case": signature(name)})


def shared_header(random: Random) -> str:
    def function(number: int) -> str:
        names = c_idioms.choose(random, 8, may_be_signed=False)
        chosen = {"f": f"shared{number}", "T": "word", "W": "(sizeof(word) * 8)"}
        return fill(random.choice(c_surroundings.SHARED), names | chosen)

    return "\n\n".join(map(function, range(SHARED_FUNCTIONS))) + "\n"


def includer(template: str, width: int) -> str:
    calls = " ".join(f"show(shared{number}_{width}(a));" for number in range(SHARED_FUNCTIONS))
    return fill(template, {"width": str(width)}) + f"{signature(f'width{width}')} {{ {calls} }}\n"


def main_file(random: Random, cases: list[str]) -> str:
    names = {
        "inputs": ", ".join(f"{{{a:#x}u, {b:#x}u}}" for a, b in inputs(random)),
        "declarations": "\n".join(f"{signature(name)};" for name in cases),
        "runs": "\n".join(f'run("{name}", {name});' for name in cases),
    }
    return fill(MAIN, names)


def generate(random: Random, count: int, machine: str | None, is_cpp: bool) -> Project:
    extension = "cpp" if is_cpp else "c"
    compilers = [["g++"], ["clang-22", "--driver-mode=g++"]] if is_cpp else [["gcc"], ["clang-22"]]
    standard = "-std=gnu" + random.choice(["++14", "++17", "++20"] if is_cpp else ["11", "17"])
    surroundings = c_surroundings.C_AND_CPP + (2 * c_surroundings.CPP_ONLY if is_cpp else c_surroundings.C_ONLY)

    cases = [f"case{number}" for number in range(count)]
    first = "\n\n".join(case(random, name, surroundings) for name in cases) + "\n\n"
    # The header is seen at two widths: by two files, or twice by one.
    widths = random.sample([8, 16, 32], 2)
    if random.random() < 0.5:
        texts = [first + includer(TYPEDEF, widths[0]), includer(TYPEDEF, widths[1])]
    else:
        texts = [first + "".join(includer(INCLUSION, width) for width in widths)]
    sources = [f"part{number}.{extension}" for number in range(len(texts))]
    files = {source: '#include "harness.h"\n\n' + text for source, text in zip(sources, texts)}
    files |= {"harness.h": HARNESS, "shared.h": shared_header(random)}
    files[f"main.{extension}"] = main_file(random, cases + [f"width{width}" for width in widths])

    configurations = [[standard, *flags] for flags in random.sample(CONFIGURATIONS, 2)]
    if random.random() < 0.5:
        entries = [
            {"directory": ".", "file": source, "arguments": [compilers[0][0], *flags, "-O2", "-c", source]}
            for flags in configurations
            for source in sources
        ]
        files["compile_commands.json"] = json.dumps(entries, indent=1)
        arguments = ["-p", "."]
    else:
        told = configurations[0]
        arguments = [*sources, "--", *told]
        # Assertions must hold in a debug build, even if bitsat saw only the release build.
        configurations = [told, [*told, "-UNDEBUG"]] if "-DNDEBUG" in told else [told]

    rest = [*SANITIZE, *([f"-march={machine}"] if machine else []), *sources, f"main.{extension}", "-o", "program"]
    return Project(files, arguments, [[*compiler, *flags, *rest] for flags in configurations for compiler in compilers])
