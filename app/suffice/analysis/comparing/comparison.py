"""The difference between two systems, and what it rests on."""

from typing import NamedTuple

import numpy as np

from suffice.analysis.comparing import cells, provenance
from suffice.analysis.comparing.measures import measure_changes
from suffice.analysis.comparing.pair import Pair
from suffice.analysis.comparing.slices import compare_slices
from suffice.analysis.comparing.systems import by_cluster, system_statistics
from suffice.attempts import Attempts
from suffice.core.inference.intervals import bootstrap_interval, paired_interval
from suffice.core.inference.power import smallest_detectable, tasks_to_detect
from suffice.core.inference.significance import paired_p_value
from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import TIE, Floats
from suffice.errors import LimitError
from suffice.models.comparison import (
    CompareConfig,
    Comparison,
    Method,
    OutcomeTable,
    Power,
    Side,
    TasksNeeded,
    Verdict,
)
from suffice.models.standings import Difference, Finding
from suffice.words import count, listing, points

# Resamples times distinct differences.
MAX_BOOTSTRAP_DRAWS = 100_000_000


class _Interval(NamedTuple):
    low: float
    high: float
    method: Method
    findings: list[Finding]


def compare(attempts: Attempts, config: CompareConfig) -> Comparison:
    return compare_pair(Pair(attempts, config))


def compare_pair(pair: Pair) -> Comparison:
    config, board, differences = pair.config, pair.shared_board(), pair.differences
    sums = Sums.of(differences)
    if config.cluster:
        sums, _ = by_cluster(board, lambda two: Sums.of(np.subtract(*two)), config.confidence)
    interval = _interval(differences, sums, config)
    overall = Difference(
        tasks=len(differences),
        difference_pp=100 * differences.sum() / len(differences),
        interval_pp=(100 * interval.low, 100 * interval.high),
        p_value=float(paired_p_value(sums)),
    )
    verdict = _verdict(overall, config.confidence)
    candidate, baseline = (
        Side(**vars(statistics), graders=provenance.graders(pair.attempts, side))
        for statistics, side in zip(
            system_statistics(pair.priced, board, config), pair.sides, strict=True
        )
    )
    changes, attributable = provenance.version_changes(candidate, baseline)
    slices, slice_findings = compare_slices(pair)
    bounds, gap_findings = _gaps(pair)
    return Comparison(
        **vars(overall),
        candidate=config.candidate,
        baseline=config.baseline,
        verdict=verdict,
        statement=_statement(overall, verdict, [change.name for change in changes], config),
        fixed=cells.labels_where(board.tasks, differences > cells.HALF_SCALE + TIE),
        broken=cells.labels_where(board.tasks, differences < -cells.HALF_SCALE - TIE),
        table=_outcome_table(pair) if board.pass_fail else None,
        difference_bounds_pp=bounds,
        candidate_run=candidate,
        baseline_run=baseline,
        slices=slices,
        measures=measure_changes(pair.attempts, pair.sides, config.correction),
        power=_power(sums, len(differences), config),
        changes=changes,
        attributable=attributable,
        findings=[
            *gap_findings,
            *interval.findings,
            *slice_findings,
            *pair.priced.findings,
            *provenance.run_findings(pair.attempts, [candidate, baseline]),
        ],
        method=interval.method,
        config=config,
        content_hash=pair.content_hash,
        engine_version=provenance.ENGINE_VERSION,
    )


def _interval(differences: Floats, sums: Sums, config: CompareConfig) -> _Interval:
    low, high = map(float, paired_interval(sums, config.confidence))
    interval, test = ("Tango", "exact McNemar") if sums.pass_fail else ("guarded Student",) * 2
    if config.cluster:
        interval, test = (f"{name}, clustered by group" for name in (interval, test))
    if not config.bootstrap:
        return _Interval(low, high, Method(interval=interval, test=test), [])

    if config.resamples * len(np.unique(differences)) > MAX_BOOTSTRAP_DRAWS:
        raise LimitError(
            f"resamples: {config.resamples:,} of {len(differences):,} tasks is past the limit. Ask"
            " for fewer, or use the default interval."
        )
    rng = np.random.default_rng(config.seed)
    ends = bootstrap_interval(differences, config.confidence, resamples=config.resamples, rng=rng)
    if ends[1] - ends[0] > TIE:
        (low, high), interval = ends, "paired percentile bootstrap"
        detail = "The percentile bootstrap is too narrow on few tasks and on skewed scores."
    else:
        detail = f"The bootstrap interval has no width here, so the interval is {interval}'s."
    caveat = Finding(kind="method", detail=detail)
    return _Interval(low, high, Method(interval=interval, test=test), [caveat])


def _verdict(overall: Difference, confidence: float) -> Verdict:
    low, high = overall.interval_pp
    if overall.p_value >= 1 - confidence or low <= 0 <= high:
        return "unclear"
    return "better" if low > 0 else "worse"


def _statement(
    overall: Difference, verdict: Verdict, changed: list[str], config: CompareConfig
) -> str:
    relation = "can't be told from" if verdict == "unclear" else f"is {verdict} than"
    low, high = overall.interval_pp
    statement = (
        f"{config.candidate} {relation} {config.baseline}: {points(overall.difference_pp)} on"
        f" {count(overall.tasks, 'task')} ({100 * config.confidence:g}% interval {low:+.1f} to"
        f" {high:+.1f}, p = {overall.p_value:.2g})."
    )
    if changed:
        statement += (
            f" The {listing(changed)} changed too, so the difference can't be attributed to the"
            " model."
        )
    return statement


def _outcome_table(pair: Pair) -> OutcomeTable:
    kinds = np.bincount((2 * pair.candidate + pair.baseline).astype(int), minlength=4)
    neither, only_baseline, only_candidate, both = kinds.tolist()
    return OutcomeTable(
        both=both, only_candidate=only_candidate, only_baseline=only_baseline, neither=neither
    )


def _power(sums: Sums, tasks: int, config: CompareConfig) -> Power:
    settings = config.confidence, config.power
    # Under clustering, each effective task takes several real ones.
    dilution = tasks / float(sums.count)
    return Power(
        detectable_pp=cells.optional(100 * smallest_detectable(sums, *settings)),
        tasks_needed=[
            TasksNeeded(
                difference_pp=size,
                tasks=round(dilution * tasks_to_detect(sums, size / 100, *settings)),
            )
            for size in config.detect_pp
        ],
    )


def _gaps(pair: Pair) -> tuple[tuple[float, float], list[Finding]]:
    """The difference on all tasks at its worst and best, and what is missing or errored."""
    board, (candidate, baseline) = pair.board, pair.sides
    least, most = board.bounds
    low, high = 100 * (least[candidate] - most[baseline]), 100 * (most[candidate] - least[baseline])
    findings = []
    if not pair.shared.all():
        lacking = (~board.present).sum(axis=1)
        detail = (
            f"Of {count(len(board.tasks), 'task')}, the candidate lacks {lacking[candidate]:,} and"
            f" the baseline {lacking[baseline]:,}. On all of them the difference could be from"
            f" {points(low)} to {points(high)}."
        )
        findings.append(Finding(kind="gap", detail=detail))
    if (zeroed := (board.errored > 0).sum(axis=1)).any():
        detail = (
            f"An attempt without a score counts as 0 on {count(int(zeroed[candidate]), 'task')} of"
            f" the candidate and {zeroed[baseline]:,} of the baseline."
        )
        findings.append(Finding(kind="errors", detail=detail))
    return (low, high), findings
