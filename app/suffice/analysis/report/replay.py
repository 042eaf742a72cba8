"""Running a report: in this process, or shard by shard on any number of workers."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from suffice.analysis.board import build_board
from suffice.analysis.report import checks, facts, record
from suffice.analysis.report.packing import Arrays, pack, unpack
from suffice.analysis.report.queries import Report
from suffice.analysis.report.result import build_result
from suffice.analysis.report.roster import Roster
from suffice.analysis.report.what_if import policies_to_replay
from suffice.attempts import Attempts
from suffice.core.orders import SELECTIONS
from suffice.core.replay.exposure import measure_exposure
from suffice.core.replay.setup import Setup, Strategy
from suffice.core.replay.shards import PolicyTotals, Shard, ShardCounts, cut_shards, run_shard
from suffice.core.rules import RULES
from suffice.models.config import Policy, ReportConfig
from suffice.models.report import ExcludedSystem, Spend

type Progress = Callable[[float], None]
"""Takes the share of the work that is done. It may raise to stop the work."""


class ReportReplay:
    """Making one checks the request, and is cheap."""

    def __init__(self, attempts: Attempts, config: ReportConfig) -> None:
        board, left_out = build_board(attempts, config)
        self._attempts, self._config = attempts, config
        self._excluded = [ExcludedSystem(name=n, completeness=c) for n, c in left_out.items()]
        self._policies = policies_to_replay(config)
        checks.check_board(board, self._excluded, config)
        for policy in self._policies:
            checks.check_policy(policy, board, config)

        self._gappy = facts.board_with_gaps(attempts, board, config)
        self._roster = Roster(
            facts.describe_systems(attempts, board, self._gappy), board.differences
        )
        if config.holdout:
            self._roster.split(config.holdout)
        self._strategies = [_strategy(policy) for policy in self._policies]
        self._setup = Setup(
            board,
            np.array(config.thresholds_pp) / 100,
            tuple(config.budgets_pct),
            np.stack([self._roster.scope(name) for name in config.pairs]),
            config.replays,
            config.seed,
        )
        checks.check_size(self._setup, self._strategies)

    @property
    def shard_count(self) -> int:
        return len(self._shards)

    def run_shard(self, index: int, on_progress: Progress) -> bytes:
        return pack(self._count(index, on_progress))

    def finish(self, shards: Iterable[bytes]) -> Report:
        """Merge every shard's counts, given in order."""
        return self._merge(map(unpack, shards))

    def run(self, on_progress: Progress | None = None) -> Report:
        """Run every shard here, on all cores."""
        weights = np.array([shard.seconds for shard in self._shards])
        done, stopped = np.zeros(len(weights)), threading.Event()

        def count(index: int) -> ShardCounts:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise CancelledError
                if on_progress:
                    done[index] = share
                    on_progress(float(done @ weights / weights.sum()))

            return self._count(index, advance)

        # The products are small, so whole shards use the cores far better than BLAS's threads.
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            try:
                return self._merge(pool.map(count, range(len(weights))))
            finally:
                stopped.set()
                pool.shutdown(cancel_futures=True)

    @cached_property
    def _shards(self) -> list[Shard]:
        return cut_shards(self._setup, self._strategies)

    def _count(self, index: int, on_progress: Progress) -> ShardCounts:
        shard = self._shards[index]
        return run_shard(self._setup, self._strategies[shard.policy], shard, on_progress)

    def _merge(self, shard_counts: Iterable[ShardCounts]) -> Report:
        setup, board, counts = self._setup, self._setup.board, iter(shard_counts)
        arrays: dict[str, Arrays] = {
            record.PAIRS: {
                "differences": board.differences,
                "shared_tasks": board.shared_tasks,
                "gaps_could_change": facts.gaps_could_change(
                    self._gappy, setup.truth, setup.thresholds
                ),
            }
        }
        exposures = [measure_exposure(setup, strategy) for strategy in self._strategies]
        tallies = []
        for policy, (strategy, seen) in enumerate(zip(self._strategies, exposures, strict=True)):
            totals = PolicyTotals(setup, strategy)
            for shard in self._shards:
                if shard.policy == policy:
                    totals.add(shard, next(counts))
            for i in range(len(setup.thresholds)):
                arrays[record.outcomes_name(policy, i)] = {"outcomes": totals.outcomes(i)}
            arrays[record.coverage_name(policy)] = {
                "observed": seen.observed,
                "missed": seen.missed,
            }
            tallies.append(totals.tally)

        known = record.Facts(
            config=self._config,
            policies=self._policies,
            systems=self._roster.systems,
            excluded=self._excluded,
            groups=dict(zip(board.groups, board.group_sizes.tolist(), strict=True)),
            spend=[
                {
                    name: [Spend(share=share, amount=amount) for share, amount in spent.T]
                    for name, spent in seen.spent.items()
                }
                for seen in exposures
            ],
            full_run=exposures[0].full_run,
        )
        kept = record.Record(known, arrays)
        return Report(build_result(kept, setup, tallies, self._attempts), kept)


def _strategy(policy: Policy) -> Strategy:
    selection, rule = SELECTIONS[policy.selection], RULES[policy.rule]
    return Strategy(selection, rule, policy.gated, policy.cutoff, policy.coverage_slack or 0)
