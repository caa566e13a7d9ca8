"""A generated program, in a form from which statements can be left out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(eq=False)
class Statement:
    """Text with statements within it. The program stays valid without any of them."""

    parts: list["str | Statement"] = field(default_factory=list)

    def within(self, dropped: "Dropped") -> Iterator["Statement"]:
        for part in self.parts:
            if isinstance(part, Statement) and part not in dropped:
                yield part
                yield from part.within(dropped)

    def text(self, dropped: "Dropped") -> str:
        return "".join(p if isinstance(p, str) else p.text(dropped) for p in self.parts if p not in dropped)


Dropped = frozenset[Statement]


class Program(Protocol):
    root: Statement

    def members(self, name: str, dropped: Dropped) -> str:
        """Java source for the harness's class, with a check of this name."""

    def classes(self, name: str) -> str:
        """Java source of further classes of the package."""

    def class_files(self, name: str, dropped: Dropped) -> dict[str, bytes]:
        """Further classes of the package, by simple name."""
