"""A document on a terminal, where users' text is never markup or an escape code."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from suffice.render.document import Block, Bullets, Caution, Grid, Heading, Outcome
from suffice.words import printable

# Fitting cells to the screen takes milliseconds a row, so a longer table is only aligned.
_MOST_FITTED_ROWS = 500
_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}
_COLOURS |= {"better": "green", "not better": "red", "unresolved": "yellow"}


def show(blocks: Iterable[Block]) -> None:
    Console(markup=False, highlight=False, emoji=False).print(Group(*_parts(blocks)))


def _parts(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    needs_gap = False
    for block in blocks:
        if needs_gap:
            yield ""
        needs_gap = not (isinstance(block, Heading) and block.level > 1)
        match block:
            case Heading(text, _, outcome):
                yield Text(printable(text), f"bold {_COLOURS.get(outcome, '')}")
            case Grid(_, rows):
                yield _aligned(block) if len(rows) > _MOST_FITTED_ROWS else _fitted(block)
            case Bullets(items):
                yield from (_text(f"• {item}") for item in items)
            case str(text):
                yield _text(text)


def _text(text: str) -> Text:
    if isinstance(text, Outcome):
        return Text(text, _COLOURS[text])
    return Text(printable(text), "yellow" if isinstance(text, Caution) else "")


def _fitted(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for i, header in enumerate(grid.headers):
        table.add_column(
            _text(header),
            justify="left" if i < grid.text_columns else "right",
            overflow="fold",
            # An id is there to be copied, so it stays on one line.
            no_wrap=header == "Id",
        )
    for row in grid.rows:
        table.add_row(*map(_text, row))
    return table


def _aligned(grid: Grid) -> Text:
    columns = []
    for i, column in enumerate(zip(grid.headers, *grid.rows, strict=True)):
        cells = [printable(cell) for cell in column]
        width = max(map(cell_len, cells))
        justify = str.ljust if i < grid.text_columns else str.rjust
        columns.append([justify(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return Text("\n".join("   ".join(row) for row in zip(*columns, strict=True)))
