"""Cutting the table of pairs into tiles, whose pairs can share every reveal order."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from suffice.core.leaderboard import Ints, Leaderboard, is_pass_fail
from suffice.core.orders import Selection

MOST_SYSTEMS_A_SIDE = 160
"""Large enough for a quick matrix product, and small enough to stay in cache."""


@dataclass(frozen=True, eq=False, slots=True)
class Tile:
    rows: Ints
    columns: Ints
    crossed: bool
    """Whether each row meets every column, on the same tasks. Otherwise it meets the column in its
    own place, and the pairs have as many tasks of each group, if not the same ones."""
    both_ways: bool = True
    """Whether the columns are also tested against the rows."""

    @property
    def square(self) -> bool:
        """A square tile already holds each of its pairs both ways round."""
        return self.rows is self.columns

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.rows), len(self.columns)) if self.crossed else (len(self.rows),)

    @property
    def cells(self) -> int:
        return len(self.rows) * (len(self.columns) if self.crossed else 1)

    @property
    def pairs(self) -> Ints:
        """Each cell's row, and under it the column."""
        return (
            _cross(self.rows, self.columns) if self.crossed else np.stack([self.rows, self.columns])
        )

    @property
    def index(self) -> tuple[slice | Ints, ...]:
        """The cells in a table of systems by systems: slices, which are far quicker, if they do."""
        sides = self.rows, self.columns
        if not self.crossed:
            return sides
        if all(side[-1] - side[0] == len(side) - 1 for side in sides):
            return tuple(slice(side[0], side[-1] + 1) for side in sides)
        return np.ix_(*sides)


def cut_tiles(board: Leaderboard, selection: type[Selection]) -> list[Tile]:
    """Tiles that hold every ordered pair with a task in common exactly once."""
    sides = _sides(board, selection)
    if selection.one_order_for == "all":
        return list(_shared_tiles(board, sides))
    if selection.one_order_for == "pair":
        pairs = np.argwhere(np.triu(board.shared_tasks, 1))
        return [Tile(pair[:1], pair[1:], crossed=False) for pair in pairs]
    return [
        Tile(np.full_like(others, tested), others, crossed=False, both_ways=False)
        for tested in range(len(board.systems))
        for side in sides
        if len(others := side[side != tested]) and board.shared_tasks[tested, others[0]]
    ]


def count_tiles(board: Leaderboard, selection: type[Selection]) -> dict[tuple[int, ...], float]:
    """About how many tiles there are of each shape, if pairs with different gaps share none."""
    widths = Counter(len(side) for side in _sides(board, selection))
    if selection.one_order_for == "system":
        return {(width,): len(board.systems) * number for width, number in widths.items()}
    return {(a, b): widths[a] * (widths[b] + (a == b)) / 2 for a in widths for b in widths}


def _shared_tiles(board: Leaderboard, sides: list[Ints]) -> Iterator[Tile]:
    """A selection that is blind to results sees only the groups' sizes, so pairs with different
    gaps can still share its orders. Each reads them as places in its own list of tasks."""
    alike: dict[tuple[bytes, bool], list[Ints]] = defaultdict(list)
    for rows, columns in combinations_with_replacement(sides, 2):
        a, b = rows[0], columns[0]
        if not board.shared_tasks[a, b]:
            continue
        # With hardly more pairs than systems, it is quicker to sum each pair's own differences.
        if len(rows) * len(columns) > 2 * (len(rows) + len(columns)):
            yield Tile(rows, columns, crossed=True)
            continue
        pairs = _cross(rows, columns)
        lacking = board.group_of[~(board.present[a] & board.present[b])]
        pass_fail = board.denominators[a] == board.denominators[b] == 1
        alike[np.sort(lacking).tobytes(), pass_fail].append(
            pairs[:, pairs[0] < pairs[1]] if rows is columns else pairs
        )
    for parts in alike.values():
        tested, baselines = np.concatenate(parts, axis=1)
        for part in _in_parts(np.arange(len(tested)), MOST_SYSTEMS_A_SIDE):
            yield Tile(tested[part], baselines[part], crossed=False)


def _sides(board: Leaderboard, selection: type[Selection]) -> list[Ints]:
    """Sets of systems that have the same tasks and the same kind of score."""
    peers: dict[tuple[bytes, bool], list[int]] = defaultdict(list)
    for system, (present, scores) in enumerate(zip(board.present, board.scores, strict=True)):
        peers[present.tobytes(), is_pass_fail(scores)].append(system)
    most = 1 if selection.one_order_for == "pair" else MOST_SYSTEMS_A_SIDE
    return [side for alike in peers.values() for side in _in_parts(np.array(alike), most)]


def _in_parts(items: Ints, most: int) -> list[Ints]:
    return np.array_split(items, -(-len(items) // most)) if len(items) else []


def _cross(rows: Ints, columns: Ints) -> Ints:
    return np.stack([np.repeat(rows, len(columns)), np.tile(columns, len(rows))])
