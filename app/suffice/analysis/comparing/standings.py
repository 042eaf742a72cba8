"""The whole table: scores, plausible ranks and the cost frontier."""

import numpy as np

from suffice.analysis.board import build_board
from suffice.analysis.comparing.cells import optional
from suffice.analysis.comparing.family import Family
from suffice.analysis.comparing.pricing import apply_prices
from suffice.analysis.comparing.provenance import ENGINE_VERSION, run_findings
from suffice.analysis.comparing.systems import by_cluster, system_statistics
from suffice.attempts import Attempts
from suffice.core.inference.power import smallest_detectable
from suffice.core.inference.significance import rank_ranges
from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import TIE, Floats, Ints, Leaderboard
from suffice.errors import InputError, LimitError
from suffice.models.standings import (
    Finding,
    LeaderboardConfig,
    PairDifference,
    Standing,
    Standings,
    SystemStatistics,
)
from suffice.words import listing, percent

MAX_LISTED_PAIRS = 500_000
# Pairs times groups: the work of clustering a leaderboard.
MAX_CLUSTERED_SUMS = 100_000_000


def leaderboard(attempts: Attempts, config: LeaderboardConfig) -> Standings:
    board, excluded = build_board(attempts, config)
    _check(board, config)
    priced = apply_prices(attempts, config.prices)
    statistics = system_statistics(priced, board, config)

    # Rounded, so that equal scores share a rank whatever order they were summed in.
    scores = np.round(board.means / TIE)
    order = np.argsort(-scores, kind="stable")
    ranks = 1 + np.searchsorted(-scores[order], -scores)
    first, second, family = _test_pairs(board, order, config)

    ahead, significant = family.sums.total > 0, family.significant
    winners, losers = np.where(ahead, first, second), np.where(ahead, second, first)
    best, worst = rank_ranges(winners[significant], losers[significant], len(order))
    # With gaps, a pair's own tasks can contradict the order of the scores.
    best, worst = np.minimum(best, ranks), np.maximum(worst, ranks)

    place = np.argsort(order)
    adjacent = np.flatnonzero(place[second] - place[first] == 1)
    choices = {"all": np.arange(len(first)), "adjacent": adjacent, "none": adjacent[:0]}
    listed = choices[config.pairs]
    names = np.array(board.systems, object)
    described = zip(
        names[first[listed]], names[second[listed]], family.describe(listed), strict=True
    )
    frontier = _frontier(statistics)
    return Standings(
        systems=[
            Standing(
                **vars(statistics[i]),
                rank=ranks[i],
                rank_range=(best[i], worst[i]),
                on_frontier=names[i] in frontier if statistics[i].cost_per_task else None,
            )
            for i in order
        ],
        tasks=len(board.tasks),
        frontier=frontier,
        pairs=[PairDifference(candidate=a, baseline=b, **fields) for a, b, fields in described],
        pairs_tested=len(first),
        pairs_significant=int(significant.sum()),
        detectable_pp=_median_detectable(family.effective[adjacent], config),
        excluded=excluded,
        findings=[
            *_gap_findings(board, statistics, excluded, config),
            *priced.findings,
            *run_findings(attempts, statistics),
        ],
        config=config,
        content_hash=attempts.content_hash,
        engine_version=ENGINE_VERSION,
    )


def _check(board: Leaderboard, config: LeaderboardConfig) -> None:
    if not board.systems:
        raise InputError(
            f"No system has results for {percent(config.min_completeness, 0)} of the tasks. Lower"
            " min_completeness, or give the list of tasks that were run."
        )
    if not board.tasks:
        raise InputError("No task has a result from every system. Set missing to pairwise.")
    pairs = len(board.systems) * (len(board.systems) - 1) // 2
    if config.pairs == "all" and pairs > MAX_LISTED_PAIRS:
        raise LimitError(
            f"pairs: listing {pairs:,} is past the limit of {MAX_LISTED_PAIRS:,}. List the adjacent"
            " ones, or name fewer systems."
        )
    if config.cluster and pairs * len(board.groups) > MAX_CLUSTERED_SUMS:
        raise LimitError(
            f"cluster: {pairs:,} pairs by {len(board.groups):,} groups is past the limit of"
            f" {MAX_CLUSTERED_SUMS:,}. Name fewer systems."
        )


def _test_pairs(
    board: Leaderboard, order: Ints, config: LeaderboardConfig
) -> tuple[Ints, Ints, Family]:
    """Every pair that shares a task, with the higher-placed system first."""
    first, second = (order[places] for places in np.triu_indices(len(order), 1))
    sums = Sums.of_pairs(board.scores, first, second)
    shared = sums.count > 0
    first, second = first[shared], second[shared]

    def pair_sums(scores: Floats) -> Sums:
        return Sums.of_pairs(scores, first, second)

    effective = by_cluster(board, pair_sums, config.confidence)[0] if config.cluster else None
    return first, second, Family(sums[shared], config, effective)


def _median_detectable(neighbours: Sums, config: LeaderboardConfig) -> float | None:
    sizes = smallest_detectable(neighbours, config.confidence, config.power)
    if not len(sizes):
        return None
    return optional(100 * float(np.median(np.where(np.isnan(sizes), np.inf, sizes))))


def _frontier(statistics: list[SystemStatistics]) -> list[str]:
    """From the cheapest up, each system that beats all before it, and any that ties with one."""
    # Harnesses write 0 for a model whose price they don't know, and that would beat every cost.
    costs = {one.name: one.cost_per_task for one in statistics if one.cost_per_task}
    scores = {one.name: one.score for one in statistics}
    frontier, best, its_cost = [], -1.0, 0.0
    for name in sorted(costs, key=lambda name: (costs[name], -scores[name], name)):
        if scores[name] > best + TIE:
            best, its_cost = scores[name], costs[name]
        if scores[name] >= best - TIE and costs[name] <= its_cost:
            frontier.append(name)
    return frontier


def _gap_findings(
    board: Leaderboard,
    statistics: list[SystemStatistics],
    excluded: dict[str, float],
    config: LeaderboardConfig,
) -> list[Finding]:
    details = []
    if excluded:
        details.append(
            f"Left out for having under {percent(config.min_completeness, 0)} of the tasks:"
            f" {listing(list(excluded))}. Lower min_completeness to keep them."
        )
    if partial := [board.systems[i] for i in np.flatnonzero(~board.present.all(axis=1))]:
        details.append(
            f"Some tasks are missing for {listing(partial)}. Each score is on the system's own"
            " tasks, and each pair is tested on the tasks that both have."
        )
    if free := [one.name for one in statistics if one.cost_per_task == 0]:
        details.append(
            f"Every cost of {listing(free)} is 0, which is taken for unknown and left off the"
            " frontier. Record the cost, or give prices."
        )
    return [Finding(kind="gap", detail=detail) for detail in details]
