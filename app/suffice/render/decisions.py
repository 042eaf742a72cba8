"""A plan, a verdict, a live run or a backtest as a document."""

from collections.abc import Iterator

from suffice import words
from suffice.models.backtest import Backtest, Usage
from suffice.models.decisions import BaselineVerdict
from suffice.models.plans import PartialVerdict, Plan
from suffice.models.runs import Run
from suffice.models.tasks import TaskResult
from suffice.render.document import Block, Grid, Heading, Outcome

_MOST_ROWS = 30
_LATEST_SYSTEMS = 10
_USAGE_HEADERS = ["Mean", "Median", "P90", "Wrong"]


def plan_blocks(plan: Plan) -> Iterator[Block]:
    groups = sorted(plan.groups.items(), key=lambda group: -group[1])
    rows = [[name, f"{count:,}"] for name, count in groups[:_MOST_ROWS]]
    if rest := groups[_MOST_ROWS:]:
        rows.append([words.count(len(rest), "more group"), f"{sum(n for _, n in rest):,}"])
    yield from (plan.statement, Grid(["Group", "Tasks"], rows))
    if len(plan.looks) > 1:
        looks = [
            [
                words.budget(look.budget_pct),
                f"{look.tasks:,}",
                words.percent(look.cutoff, 2),
                words.amount(look.expected_cost),
            ]
            for look in plan.looks
        ]
        yield Grid(["Look", "Tasks", "Error rate", "Expected cost"], looks)
    yield f"Tasks: {words.listing(plan.tasks, 10)}"


def verdict_blocks(verdict: PartialVerdict) -> Iterator[Block]:
    rows = [
        _verdict_row(one, one.basis or words.BLANK, f"{one.observed:,}/{one.tasks:,}")
        for one in verdict.comparisons
    ]
    yield verdict.statement
    yield Grid(["Baseline", "Verdict", "Basis", "Tasks", "So far", "Bounds"], rows, 3)
    gaps = [
        [one.baseline, gap.group, f"{gap.observed:,}", f"{gap.required:,}"]
        for one in verdict.comparisons
        for gap in one.coverage_gaps
    ]
    if gaps:
        shown = f" ({_MOST_ROWS} of {len(gaps):,})" if len(gaps) > _MOST_ROWS else ""
        yield Heading(f"Coverage gaps{shown}")
        yield Grid(["Baseline", "Group", "Observed", "Required"], gaps[:_MOST_ROWS], 2)
    if verdict.next_tasks:
        yield f"Next: {words.listing(verdict.next_tasks, 10)}"


def run_blocks(run: Run) -> Iterator[Block]:
    rows = [
        _verdict_row(one, f"{one.decided_at:,}/{one.tasks:,}" if one.decided_at else words.BLANK)
        for one in run.comparisons
    ]
    yield run.summary
    yield Grid(["Baseline", "Verdict", "Decided at", "So far", "Bounds"], rows, 2)
    facts = [f"seed {run.seed}", f"error rate {100 * run.config.error_rate:g}%"]
    if run.spent.cost is not None:
        facts.append(f"cost {words.amount(run.spent.cost)}")
    if run.spent.latency_ms is not None:
        facts.append(f"task time {words.duration(run.spent.latency_ms)}")
    if run.id:
        facts.append(f"run {run.id}")
    yield ", ".join(facts)


def progress_line(result: TaskResult, run: Run) -> str:
    """A result, and where the run stands after it."""
    error = f" ({result.status or 'error'})" if result.error else ""
    line = f"[{run.observed}/{run.tasks}] {result.task}: {result.score:g}{error}"
    ways = [
        max((one.evidence.better, "better"), (one.evidence.not_better, "not better"))
        for one in run.comparisons
        if one.verdict == "unresolved"
    ]
    if not ways:
        return f"{line}; decided"
    share, side = min(ways)
    toward = f"{int(100 * share)}% of the way to {side}" if share else "no evidence yet"
    return f"{line}; {len(ways)} open, {toward}" if run.comparisons[1:] else f"{line}; {toward}"


def backtest_blocks(backtest: Backtest) -> Iterator[Block]:
    bands = []
    for band in backtest.by_gap:
        upper = f" to {band.to_pp:g}" if band.to_pp < 100 else "+"
        bands.append([f"{band.from_pp:g}{upper} pp", f"{band.comparisons:,}", *_usage_cells(band)])
    latest = [
        [one.system, one.baseline, words.points(one.difference_pp), *_usage_cells(one)]
        for one in backtest.comparisons[-_LATEST_SYSTEMS:]
    ]
    yield backtest.statement
    yield Heading("Tasks used, by the full gap")
    yield Grid(["Gap", "Systems", *_USAGE_HEADERS], bands)
    yield Heading("The latest systems")
    yield Grid(["System", "Baseline", "Difference", *_USAGE_HEADERS], latest, 2)
    if backtest.excluded_systems:
        yield f"Left out for missing tasks: {words.listing(backtest.excluded_systems)}."


def _verdict_row(one: BaselineVerdict, *cells: str) -> list[str]:
    so_far = words.BLANK if one.difference_pp is None else words.points(one.difference_pp)
    bounds = "{:+.1f} to {:+.1f}".format(*one.bounds_pp)
    return [one.baseline, Outcome(one.verdict.replace("_", " ")), *cells, so_far, bounds]


def _usage_cells(usage: Usage) -> list[str]:
    shares = usage.mean_tasks_pct, usage.median_tasks_pct, usage.p90_tasks_pct
    return [*(f"{share:.0f}%" for share in shares), words.percent(usage.wrong_rate)]
