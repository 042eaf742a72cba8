"""A document as blocks of plain text, which `terminal` and `markdown` write out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


class Caution(str):
    """A paragraph that should stand out."""

    @classmethod
    def about(cls, label: str, texts: Iterable[str]) -> list[Caution]:
        lines = "\n".join(f"{label}: {text}" for text in texts)
        return [cls(lines)] if lines else []


class Outcome(str):
    """A cell that a terminal shows in the colour of its word."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    outcome: str = ""


@dataclass(frozen=True)
class Grid:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


Block = str | Heading | Grid | Bullets
