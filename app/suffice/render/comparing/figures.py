"""Statistics as cells of a table."""

from collections.abc import Callable, Iterator, Sequence

from suffice.models.standings import (
    CorrectedDifference,
    Finding,
    Interval,
    MeasureName,
    StatisticsOptions,
    SystemStatistics,
)
from suffice.render.document import Block, Bullets, Heading
from suffice.words import BLANK, amount, duration, percent


def _whole(value: float) -> str:
    return f"{value:,.0f}"


MEASURES: dict[MeasureName, tuple[str, Callable[[float], str]]] = {
    "cost": ("Cost", amount),
    "latency_ms": ("Latency", duration),
    "tokens": ("Tokens", _whole),
    "input_tokens": ("Input tokens", _whole),
    "output_tokens": ("Output tokens", _whole),
    "steps": ("Steps", _whole),
}


def interval_header(options: StatisticsOptions) -> str:
    return f"{100 * options.confidence:g}% interval"


def correction_name(options: StatisticsOptions) -> str:
    return {"holm": "Holm", "bh": "Benjamini–Hochberg"}[options.correction]


def score_range(interval: Interval) -> str:
    return f"{100 * interval[0]:.1f}–{100 * interval[1]:.1f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def difference_headers(options: StatisticsOptions) -> list[str]:
    return ["Tasks", "Diff. pp", interval_header(options), "Corrected p"]


def difference_cells(row: CorrectedDifference) -> list[str]:
    low, high = row.interval_pp
    corrected = p_value(row.adjusted_p_value) + (" *" if row.significant else "  ")
    return [f"{row.tasks:,}", f"{row.difference_pp:+.1f}", f"{low:+.1f} to {high:+.1f}", corrected]


def reliability_cells(systems: Sequence[SystemStatistics]) -> dict[str, list[str]]:
    """By heading, a cell for each system. A figure that says nothing for any is left out."""
    figures: dict[str, list[str]] = {}
    for by_system in zip(*(system.reliability for system in systems), strict=True):
        if (k := by_system[0].k) > 1:
            figures[f"pass@{k}"] = [percent(one.pass_at_k) for one in by_system]
            figures[f"pass^{k}"] = [percent(one.pass_all_k) for one in by_system]
    if any(system.attempts > system.tasks for system in systems):
        figures["Flaky tasks"] = [f"{len(system.flaky):,}" for system in systems]
    if any(system.error_rate for system in systems):
        figures["Errors"] = [percent(system.error_rate) for system in systems]
    if any(system.hard_violation_rate is not None for system in systems):
        figures["Hard violations"] = [percent(system.hard_violation_rate) for system in systems]
    return figures


def spread_cells(systems: Sequence[SystemStatistics]) -> dict[str, list[str]]:
    """By measure, each system's median, P95 and P99."""
    figures = {}
    for name, (label, spell) in MEASURES.items():
        spreads = [system.measures.get(name) for system in systems]
        if any(spreads):
            figures[label] = [
                " / ".join(map(spell, (one.median, one.p95, one.p99))) if one else BLANK
                for one in spreads
            ]
    return figures


def finding_blocks(findings: Sequence[Finding]) -> Iterator[Block]:
    if findings:
        yield Heading("Findings")
        yield Bullets([finding.detail for finding in findings])
