"""A comparison or a gate as a document: a short summary, or the whole audit report."""

import json
from collections.abc import Iterator

from suffice.models.comparison import Comparison, Graders
from suffice.models.gate import Gate
from suffice.models.reading import VERSIONS
from suffice.render.comparing import figures
from suffice.render.document import Block, Bullets, Grid, Heading, Outcome
from suffice.words import BLANK, amount, count, listing, percent

CONDITION_NAMES = {
    "hard_violations": "Hard violations",
    "non_inferiority": "Non-inferiority",
    "p95_latency": "P95 latency",
    "cost_per_task": "Cost per task",
    "regression_set": "Regression set",
}
SUMMARY_TASKS = 15
SUMMARY_SLICES = 30


def comparison_blocks(result: Comparison | Gate) -> Iterator[Block]:
    """What fits a terminal or a pull request."""
    comparison = result.comparison if isinstance(result, Gate) else result
    yield from _opening(result, "")
    yield from _runs(comparison)
    yield from _changed_tasks(comparison, SUMMARY_TASKS)
    yield from _slices(comparison, SUMMARY_SLICES)
    yield from _power(comparison)
    yield from figures.finding_blocks(comparison.findings)
    if isinstance(result, Gate) and result.id:
        yield f"Stored as gate {result.id}."
    yield comparison.question


def audit_blocks(result: Comparison | Gate) -> Iterator[Block]:
    """Everything that someone needs to check or repeat the result."""
    comparison = result.comparison if isinstance(result, Gate) else result
    yield from _opening(result, "Audit report. ")
    yield from _tested(result, comparison)
    yield from _runs(comparison)
    yield from _provenance(comparison)
    yield from _changed_tasks(comparison, comparison.tasks)
    yield from _slices(comparison, len(comparison.slices))
    yield from _measures(comparison)
    yield from _power(comparison)
    yield from figures.finding_blocks(comparison.findings)
    if not comparison.findings:
        yield from (Heading("Findings"), "Nothing further, as far as the results record.")
    yield Heading("Method")
    yield (
        f"Paired by task, with trials averaged first. Interval: {comparison.method.interval}. Test:"
        f" {comparison.method.test}, two-sided. The score is the primary metric. Slices and other"
        f" measures have {figures.correction_name(comparison.config)}'s correction, each as one"
        f" family. {comparison.question}"
    )
    yield Heading("Settings")
    settings = result.config.model_dump(mode="json").items()
    rows = [[name, json.dumps(value, ensure_ascii=False)] for name, value in settings]
    yield Grid(["Setting", "Value"], rows, 2)


def _opening(result: Comparison | Gate, prefix: str) -> Iterator[Block]:
    pair = f"{result.candidate} against {result.baseline}"
    if isinstance(result, Comparison):
        yield from (Heading(prefix + pair, 1), result.statement)
        return
    yield Heading(f"{prefix}Gate {result.outcome.upper()}: {pair}", 1, result.outcome)
    rows = [
        [CONDITION_NAMES[one.name], Outcome(one.outcome), one.detail] for one in result.conditions
    ]
    yield from (Grid(["Condition", "Outcome", "Evidence"], rows, 3), result.comparison.statement)


def _tested(result: Comparison | Gate, comparison: Comparison) -> Iterator[Block]:
    facts: dict[str, object] = {
        "Candidate": result.candidate,
        "Baseline": result.baseline,
        "Tasks that both have": f"{comparison.tasks:,}",
        "Content hash of the data": comparison.content_hash,
        "Engine version": comparison.engine_version,
    }
    if isinstance(result, Gate):
        facts |= {
            "Tasks expected": f"{result.tasks:,}",
            "Gate": result.id,
            "Dataset": result.dataset_id,
            "Decided at": result.created_at and result.created_at.isoformat(timespec="seconds"),
            "Asked for by": result.created_by,
        }
    yield Heading("What was tested")
    yield Bullets([f"{name}: {value}" for name, value in facts.items() if value])


def _runs(comparison: Comparison) -> Iterator[Block]:
    runs = comparison.candidate_run, comparison.baseline_run
    rows = {
        "Score": [percent(run.score) for run in runs],
        figures.interval_header(comparison.config): [figures.score_range(r.interval) for r in runs],
        "Attempts": [f"{run.attempts:,}" for run in runs],
        **figures.reliability_cells(runs),
    }
    if any(run.cost_source for run in runs):
        rows["Cost per task"] = [amount(run.cost_per_task) for run in runs]
    rows |= {f"{name}: median / P95 / P99": row for name, row in figures.spread_cells(runs).items()}
    yield Heading("Results")
    yield Grid(["", "Candidate", "Baseline"], [[name, *row] for name, row in rows.items()])
    if comparison.changes:
        yield Heading("Changed besides the model")
        yield Bullets(
            [
                f"{change.name}: from {_recorded(change.baseline)} to {_recorded(change.candidate)}"
                for change in comparison.changes
            ]
        )


def _provenance(comparison: Comparison) -> Iterator[Block]:
    runs, prices = (comparison.candidate_run, comparison.baseline_run), comparison.config.prices
    table = f"price table {getattr(prices, 'version', prices)}"
    sources = {"given": "given", "prices": table, "mixed": f"{table}, or given", None: BLANK}
    rows = [
        [f"{name.capitalize()} version", *(_recorded(run.versions.get(name, [])) for run in runs)]
        for name in VERSIONS
    ]
    rows += [
        ["Cost", *(sources[run.cost_source] for run in runs)],
        ["Graded by", *(_graded_by(run.graders) for run in runs)],
        ["Judge's calibration", *("; ".join(r.graders.judge_calibration) or BLANK for r in runs)],
        ["Leakage", *(_leakage(run.graders) for run in runs)],
    ]
    yield from (Heading("Versions and grading"), Grid(["", "Candidate", "Baseline"], rows, 3))


def _changed_tasks(comparison: Comparison, most: int) -> Iterator[Block]:
    items = [
        f"{label} ({len(tasks):,}): {listing(tasks, most) or 'none'}"
        for label, tasks in (("Newly broken", comparison.broken), ("Fixed", comparison.fixed))
    ]
    if table := comparison.table:
        items.append(f"Both pass {table.both:,}, and neither passes {table.neither:,}.")
    yield from (Heading("Tasks"), Bullets(items))


def _slices(comparison: Comparison, most: int) -> Iterator[Block]:
    slices = comparison.slices
    if not slices:
        return
    heading = "Slices (* significant)"
    if len(slices) > most:
        heading = f"The {most} of {len(slices):,} slices with the lowest p (* significant)"
        slices = sorted(slices, key=lambda one: one.p_value)[:most]
    rows = [[f"{one.column}: {one.value}", *figures.difference_cells(one)] for one in slices]
    yield Heading(heading)
    yield Grid(["Slice", *figures.difference_headers(comparison.config)], rows)


def _measures(comparison: Comparison) -> Iterator[Block]:
    rows = []
    for change in comparison.measures:
        label, spell = figures.MEASURES[change.name]
        means = map(spell, (change.candidate_mean, change.baseline_mean))
        counts = (f"{tasks:,}" for tasks in (change.tasks, change.higher, change.lower))
        rows.append([label, *means, *counts, figures.p_value(change.adjusted_p_value)])
    if rows:
        yield Heading("Other measures, by the sign test")
        yield Grid(["Mean", "Candidate", "Baseline", "Tasks", "Up", "Down", "Corrected p"], rows)


def _power(comparison: Comparison) -> Iterator[Block]:
    power, often = comparison.power, f"{percent(comparison.config.power, 0)} of the time"
    sentence = f"These tasks are too few to find any true difference {often}."
    if power.detectable_pp is not None:
        sentence = f"These tasks find a true difference of {power.detectable_pp:.1f} pp {often}."
    if needed := [f"{one.tasks:,} for {one.difference_pp:g} pp" for one in power.tasks_needed]:
        sentence += f" Tasks needed: {listing(needed, len(needed))}."
    yield from (Heading("Power"), sentence)


def _recorded(values: list[str]) -> str:
    return ", ".join(values) or "not recorded"


def _graded_by(graders: Graders) -> str:
    return _recorded([f"{who} ({count(n, 'attempt')})" for who, n in graders.scored_by.items()])


def _leakage(graders: Graders) -> str:
    if graders.leakage is None:
        return "not checked"
    found = [f"{kind}: {', '.join(tasks)}" for kind, tasks in graders.leakage.items()]
    return "; ".join(found) or "none found"
