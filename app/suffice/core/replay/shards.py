"""Sharing a replay out as shards, and putting their counts together.

How the work is cut and seeded depends only on the data and the config, so the result is the same
however many workers there are.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from suffice.core.leaderboard import Floats
from suffice.core.replay.kernel import Counts, TileReplay, cleared_shape
from suffice.core.replay.setup import Setup, Strategy
from suffice.core.replay.tiles import Tile, count_tiles, cut_tiles

type ShardCounts = dict[str, NDArray[Any]]

_SHARDS_WANTED = 24
_SHORTEST_SHARD_SECONDS = 0.2
_LONGEST_SHARD_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Piece:
    tile: Tile
    batches: range
    seconds: float


@dataclass(frozen=True)
class Shard:
    policy: int
    pieces: list[Piece]

    @property
    def seconds(self) -> float:
        return sum(piece.seconds for piece in self.pieces)


def estimate_seconds(setup: Setup, shape: tuple[int, ...]) -> float:
    """A rough cost of one tile on one core, good enough to cut work evenly and to show progress."""
    tasks, budgets, cells = len(setup.board.tasks), len(setup.budgets_pct), math.prod(shape)
    cases = budgets * (cells + 20) * (1.5 + 0.6 * len(setup.thresholds))
    nanoseconds = tasks * (50 + 0.8 * sum(shape) + 0.05 * cells) + cases
    return 2e-4 * budgets + 1e-9 * setup.replays * nanoseconds


def estimate_total_seconds(setup: Setup, strategy: Strategy) -> float:
    """The same for a whole policy, without listing its tiles, which may be millions."""
    shapes = count_tiles(setup.board, strategy.selection)
    return sum(number * estimate_seconds(setup, shape) for shape, number in shapes.items())


def cut_shards(setup: Setup, strategies: Sequence[Strategy]) -> list[Shard]:
    tiles = {kind: cut_tiles(setup.board, kind) for kind in {s.selection for s in strategies}}
    costed = [
        [(tile, estimate_seconds(setup, tile.shape)) for tile in tiles[kind]]
        for kind in (strategy.selection for strategy in strategies)
    ]
    total = sum(seconds for policy in costed for _, seconds in policy)
    target = min(_LONGEST_SHARD_SECONDS, max(_SHORTEST_SHARD_SECONDS, total / _SHARDS_WANTED))

    shards: list[Shard] = []
    for policy, costs in enumerate(costed):
        room = 0.0
        for piece in (part for cost in costs for part in _split(setup, *cost, target)):
            if piece.seconds > room:
                shards.append(Shard(policy, []))
                room = target
            shards[-1].pieces.append(piece)
            room -= piece.seconds
    return shards


def _split(setup: Setup, tile: Tile, seconds: float, target: float) -> Iterator[Piece]:
    batches = len(setup.batch_starts) - 1
    parts = min(batches, math.ceil(seconds / target - 1e-9))
    for start, stop in pairwise(part * batches // parts for part in range(parts + 1)):
        yield Piece(tile, range(start, stop), seconds * (stop - start) / batches)


def run_shard(
    setup: Setup, strategy: Strategy, shard: Shard, on_progress: Callable[[float], None]
) -> ShardCounts:
    # Once glibc has seen a block this large freed, it reuses the memory of smaller arrays and
    # stops paying the kernel for fresh pages at every step.
    np.empty(30 * 2**20, np.uint8)
    cleared, uncovered, tally = [], [], _empty_tally(setup, strategy)
    seconds, done = shard.seconds, 0.0
    for piece in shard.pieces:
        starts = setup.batch_starts
        each = piece.seconds / seconds / (starts[piece.batches.stop] - starts[piece.batches.start])

        def advance(replays: int, each: float = each) -> None:
            nonlocal done
            done += replays * each
            on_progress(min(1.0, float(done)))

        counts = TileReplay(setup, strategy, piece.tile).run(piece.batches, advance)
        cleared.append(counts.cleared.ravel())
        uncovered.append(counts.uncovered)
        tally[piece.batches.start : piece.batches.stop] += counts.tally
    return {"cleared": np.concatenate(cleared), "uncovered": np.stack(uncovered), "tally": tally}


class PolicyTotals:
    """One policy's counts over all pairs, added up shard by shard."""

    def __init__(self, setup: Setup, strategy: Strategy) -> None:
        self._setup, self._strategy = setup, strategy
        self.tally = _empty_tally(setup, strategy)
        _, states, budgets, lines, _, _ = self.tally.shape
        systems = len(setup.board.systems)
        self._cleared = np.zeros((states, budgets, lines, systems, systems), np.uint16)
        self._uncovered = np.zeros((budgets, systems, systems), np.uint16)

    def add(self, shard: Shard, counts: ShardCounts) -> None:
        self.tally += counts["tally"]
        used, half = 0, len(self._setup.thresholds)
        for piece, uncovered in zip(shard.pieces, counts["uncovered"], strict=True):
            tile, shape = piece.tile, cleared_shape(self._setup, self._strategy, piece.tile)
            cleared = counts["cleared"][used : (used := used + math.prod(shape))]
            cleared = cleared.reshape(*shape[:-1], -1, *tile.shape)
            missed = uncovered.astype(np.uint16).reshape(-1, *(1 for _ in tile.shape))
            cells = (..., *tile.index)
            forward_lines = slice(None) if tile.both_ways else slice(half)
            self._cleared[:, :, forward_lines][cells] += cleared[:, :, forward_lines, 0]
            self._uncovered[cells] += missed
            if not tile.square:
                lines = slice(None) if tile.both_ways else slice(half, None)
                self._cleared.swapaxes(3, 4)[:, :, lines][cells] += cleared[:, :, lines, 1]
                self._uncovered.swapaxes(1, 2)[cells] += missed * tile.both_ways

    def outcomes(self, threshold: int) -> Counts:
        """(right, wrong, uncovered) by budgets by tested by baseline.

        The last is the cases that the gate left unresolved or, with no gate, the conclusions
        drawn without coverage.
        """
        better = self._cleared[:, :, threshold]
        not_better = self._cleared[:, :, len(self._setup.thresholds) + threshold].swapaxes(2, 3)
        uncovered = self._uncovered if self._strategy.gated else better[1] + not_better[1]
        better, not_better = (
            counts.sum(axis=0, dtype=np.uint16) for counts in (better, not_better)
        )
        truth = self._setup.truth[threshold]
        right, wrong = np.where(truth, better, not_better), np.where(truth, not_better, better)
        return np.stack([right, wrong, uncovered])


def _empty_tally(setup: Setup, strategy: Strategy) -> Floats:
    batches, states = len(setup.batch_starts) - 1, 1 if strategy.gated else 2
    lines = 2 * len(setup.thresholds)
    return np.zeros((batches, states, len(setup.budgets_pct), lines, len(setup.scopes), 2))
