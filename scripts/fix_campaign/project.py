"""What the generators give the judge, and what they share."""

from random import Random
from string import Template
from typing import NamedTuple

# Narrow words are proved quickly.
WIDTHS = [8, 8, 16, 16, 32, 32, 32, 64]
RANDOM_INPUTS = 150


class Project(NamedTuple):
    files: dict[str, str]
    # What `bitsat fix` is told to patch, and with which flags.
    arguments: list[str]
    # Each command makes `./program`, which prints a line for each case.
    builds: list[list[str]]


def fill(template: str, names: dict[str, str]) -> str:
    """Replaces each `$name`, also within what replaces it. Later lines of a value get the indentation of its first."""
    while "$" in template:
        lines = []
        for line in template.split("\n"):
            indentation = line[: len(line) - len(line.lstrip())]
            lines.append(Template(line).substitute(names).replace("\n", "\n" + indentation))
        template = "\n".join(lines)
    return template


def templates(text: str) -> list[str]:
    """The paragraphs of a text."""
    return text.strip().split("\n\n")


def variables(random: Random) -> dict[str, str]:
    """Names for a word, a result and a counter. Some are what a patch might call a temporary."""
    word, result, counter = random.sample(["v", "w", "n", "r", "i", "j", "t1", "t2", "tmp", "bits", "word_"], 3)
    return {"v": word, "r": result, "i": counter, "k": str(random.randrange(1, 8))}


def inputs(random: Random) -> list[tuple[int, int]]:
    """Pairs of 64-bit words: the edges of every width, and random ones that are dense, sparse or short."""
    ones = (1 << 64) - 1
    edges = sorted({value & ones for bit in range(65) for value in ((1 << bit) - 1, 1 << bit, -(1 << bit))})

    def word() -> int:
        dense = random.getrandbits(64)
        zero_byte = ~(0xFF << 8 * random.randrange(8))
        return random.choice([dense, dense & random.getrandbits(64), dense >> random.randrange(64), dense & zero_byte])

    pairs = [(edge, other) for edge in edges for other in (random.choice(edges), word())]
    return [(0, 0), (ones, ones), *pairs, *((word(), word()) for _ in range(RANDOM_INPUTS))]
