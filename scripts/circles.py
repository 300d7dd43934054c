#!/usr/bin/env python3
"""Fails if some Rust files of a crate import one another in a circle. A re-export counts as an import of its origin."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Name = tuple[str, ...]
USE = re.compile(r"^\s*(pub\S* )?use ([^;]*);", re.MULTILINE)
PATH = re.compile(r"(?<![:\w])[a-z_]+(?:::\w+)+")


def names_in(tree: str) -> Iterator[Name]:
    """The paths of a `use`, whose braces may nest."""
    prefixes: list[Name] = [()]
    for path, mark in re.findall(r"([\w:]*)(?: as \w+)?\s*([{},]|$)", tree):
        name = prefixes[-1] + tuple(part for part in path.split("::") if part not in ("", "self"))
        if mark == "{":
            prefixes.append(name)
        elif path:
            yield name
        if mark == "}":
            prefixes.pop()


class Crate:
    def __init__(self, root: Path) -> None:
        self.code: dict[Name, str] = {}
        for file in root.rglob("*.rs"):
            module = file.relative_to(root).with_suffix("").parts
            if not any(part.endswith("tests") for part in module):
                code = re.split(r"#\[cfg\(.*test.*\)\]\n(?:pub\S* )?mod \w+ \{", file.read_text())[0]
                self.code[module[:-1] if module[-1] in ("mod", "lib") else module] = re.sub(r"//.*", "", code)
        self.imported = {module: self.imports(module) for module in self.code}

    def absolute(self, module: Name, name: Name) -> Name | None:
        """`None` for a name of another crate."""
        if name[0] == "crate":
            return name[1:]
        if name[0] == "super":
            return self.absolute(module[:-1], name[1:]) if name[1:2] == ("super",) else module[:-1] + name[1:]
        return module + name if module + name[:1] in self.code else None

    def imports(self, module: Name) -> dict[str, Name]:
        names = (self.absolute(module, name) for _, tree in USE.findall(self.code[module]) for name in names_in(tree))
        return {name[-1]: name for name in names if name}

    def home(self, name: Name) -> Name | None:
        """The file that defines an item. `None` for a module."""
        module = next(name[:end] for end in range(len(name), -1, -1) if name[:end] in self.code)
        item = name[len(module) :]
        origin = self.imported[module].get(item[0]) if item else None
        if origin and origin != module + item[:1]:
            return self.home(origin + item[1:])
        return module if item and module else None

    def needs(self, module: Name) -> set[Name]:
        body, imported = USE.sub("", self.code[module]), self.imported[module]
        names = [name for word, name in imported.items() if re.search(rf"\b{word}\b", body)]
        for path in (tuple(text.split("::")) for text in PATH.findall(body)):
            name = imported[path[0]] + path[1:] if path[0] in imported else self.absolute(module, path)
            names += [name] if name else []
        return {home for home in map(self.home, names) if home and home != module}


def main() -> int:
    for root in ("src", "crates/core/src"):
        crate = Crate(Path(__file__).parents[1] / root)
        try:
            TopologicalSorter({module: crate.needs(module) for module in crate.code}).prepare()
        except CycleError as error:
            print(f"{root}: a circle:", " <- ".join("/".join(module) for module in error.args[1]))
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
