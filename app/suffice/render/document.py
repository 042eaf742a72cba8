"""A document as blocks of plain text, written out for a terminal or as Markdown."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from suffice.render import terminal

# Fitting cells to the screen takes milliseconds a row, so a longer table is only aligned.
_MOST_FITTED_ROWS = 500
_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}
_COLOURS |= {"better": "green", "not better": "red", "unresolved": "yellow"}
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&$#]"
    r"|(?<![^\W_])_+|_+(?![^\W_])"  # Inside a word, as in task ids, an underscore is only text.
    r"|:(?=[/\w])|(?<=www)\."  # Bare links and emoji.
    r"|^[-+](?![0-9])",  # A list or a rule.
    re.IGNORECASE,
)
_MENTION = re.compile(r"(?<!\w)@(?=\w)|#(?=[0-9])")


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


def on_terminal(blocks_of: Callable[[Any], Iterable[Block]]) -> Callable[[Any], RenderableType]:
    return lambda result: to_terminal(blocks_of(result))


def to_terminal(blocks: Iterable[Block]) -> RenderableType:
    parts: list[RenderableType] = []
    previous: Block | None = None
    for block in blocks:
        if previous is not None and not (isinstance(previous, Heading) and previous.level > 1):
            parts.append("")
        previous = block
        match block:
            case Heading(text, _, outcome):
                parts.append(terminal.plain(text, f"bold {_COLOURS.get(outcome, '')}"))
            case Grid(_, rows) if len(rows) > _MOST_FITTED_ROWS:
                parts.append(_aligned(block))
            case Grid(headers, rows, text_columns):
                cells = [[_coloured(cell) for cell in row] for row in rows]
                parts.append(terminal.table(headers, cells, text_columns=text_columns))
            case Bullets(items):
                parts += [terminal.plain(f"• {item}") for item in items]
            case str(text):
                parts.append(terminal.plain(text))
    return Group(*parts)


def to_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text, level):
                parts.append(f"{'#' * (level + 1)} {_escape(text)}")
            case Grid(headers, rows, text_columns):
                rule = ["---" if i < text_columns else "--:" for i in range(len(headers))]
                head, *body = ([_escape(cell) for cell in row] for row in (headers, *rows))
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body)))
            case Bullets(items):
                parts.append("\n".join(f"- {_escape(item)}" for item in items))
            case str(text):
                parts.append(_escape(text))
    return "\n\n".join(parts) + "\n"


def _coloured(cell: str) -> Text:
    return terminal.plain(cell, _COLOURS[cell] if isinstance(cell, Outcome) else "")


def _aligned(grid: Grid) -> Text:
    columns = []
    for i, column in enumerate(zip(grid.headers, *grid.rows, strict=True)):
        cells = [terminal.printable(cell) for cell in column]
        width = max(map(cell_len, cells))
        justify = str.ljust if i < grid.text_columns else str.rjust
        columns.append([justify(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return Text("\n".join("   ".join(row) for row in zip(*columns, strict=True)))


@lru_cache(maxsize=4096)
def _escape(text: str) -> str:
    line = " ".join(terminal.printable(text).split())
    line = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), line)
    line = re.sub(r"^([0-9]+)([.)] )", r"\1\\\2", line)
    # A forge pings @name and links #12 even when they are escaped. A word joiner stops both.
    return _MENTION.sub(r"\g<0>&#8288;", line)
