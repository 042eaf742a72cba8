"""A budget report as a document: the answer first, then what stands behind it."""

from collections.abc import Iterator

from suffice import words
from suffice.analysis.report.sentences import RATE_LABELS, method_sentence
from suffice.models.report import (
    Answer,
    CoverageRow,
    HoldoutCheck,
    Pair,
    ReportResult,
    SensitivityRow,
)
from suffice.render.document import Block, Caution, Grid, Heading


def report_blocks(result: ReportResult) -> Iterator[Block]:
    config, headline = result.config, result.answers[0]
    thresholds = [f"{threshold:g} pp" for threshold in config.thresholds_pp]
    budget = words.budget(headline.budget_shown_pct)

    yield Heading("\n".join(result.summary), 1)
    if saving := "\n".join(_saving(headline)):
        yield saving

    minimums: dict[tuple[str, str], list[str]] = {}
    for answer in result.answers:
        minimums.setdefault((answer.policy, answer.pairs), []).append(_minimum(answer))
    rows = [[*question, *cells] for question, cells in minimums.items()]
    yield Heading("Minimum sufficient budget (tasks)")
    yield Grid(["Policy", "Pairs", *thresholds], rows, text_columns=2)
    if any(answer.borderline for answer in result.answers):
        yield "* borderline: more replays could change it"

    if result.open_pairs:
        pairs = words.count(result.open_pairs, "ordered pair")
        rows = [_pair_row(pair) for pair in result.leading_open_pairs]
        yield Heading(f"Open at {budget}: {pairs}. The highest in the table:")
        yield Grid(["Tested", "Baseline", "Gap", "Settles at"], rows, text_columns=2)
    if result.missed_groups:
        rows = [_group_row(group) for group in result.missed_groups]
        yield Heading(f"Groups most often missed at {budget}")
        yield Grid(["Policy", "Group", "Size", "Needs", "Missed"], rows, text_columns=2)
    if holdout := result.holdout:
        rows = [_holdout_row(check) for check in holdout.checks[: len(thresholds)]]
        yield Heading(f"Hold-out: {holdout.split} ({len(holdout.newer):,}) as newcomers")
        yield Grid(
            ["Threshold", "Older need", "Holds for newer", "Newer need", "Frontier needs"], rows
        )
    if result.sensitivity.complete:
        rows = [_sensitivity_row(row) for row in result.sensitivity.rows]
        yield Heading("Sensitivity")
        yield Grid(["Setting", "Value", *thresholds], rows, text_columns=2)

    yield from Caution.about("Note", result.notes)
    yield method_sentence(result.policies[0], config.targets, config.replays)


def _saving(headline: Answer) -> Iterator[str]:
    if not (saving := headline.saving) or not saving.tasks:
        return
    saved = [words.count(saving.tasks, "task")]
    if saving.cost is not None:
        saved.append(f"{words.amount(saving.cost)} in cost")
    if saving.latency_ms is not None:
        saved.append(f"{words.duration(saving.latency_ms)} of run time")
    budget = words.budget(headline.minimum_budget_pct)
    yield f"Running {budget} saves {words.listing(saved)} on each new system."
    if headline.limited_by:
        limits = words.listing([RATE_LABELS[name] for name in headline.limited_by])
        yield f"The next smaller budget has too many {limits}."


def _minimum(answer: Answer) -> str:
    tasks = "" if answer.minimum_tasks is None else f" ({answer.minimum_tasks:,})"
    return f"{'*' if answer.borderline else ''}{words.budget(answer.minimum_budget_pct)}{tasks}"


def _pair_row(pair: Pair) -> list[str]:
    settles = "full run" if pair.settled_from_pct is None else words.budget(pair.settled_from_pct)
    return [pair.tested, pair.baseline, words.points(pair.difference_pp), settles]


def _group_row(row: CoverageRow) -> list[str]:
    missed = words.percent(row.miss_rate, 0)
    return [row.policy, row.group, f"{row.size:,}", f"{row.required:,}", missed]


def _holdout_row(check: HoldoutCheck) -> list[str]:
    return [
        f"{check.threshold_pp:g} pp",
        words.budget(check.budget_pct),
        {True: "yes", False: "no", None: words.BLANK}[check.holds],
        words.budget(check.newer_minimum_pct),
        words.budget(check.frontier_minimum_pct) if check.has_frontier else words.BLANK,
    ]


def _sensitivity_row(row: SensitivityRow) -> list[str]:
    value = f"{row.value} (used)" if row.is_headline else row.value
    return [row.setting, value, *map(words.budget, row.minimum_budget_pct)]
