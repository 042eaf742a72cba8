"""A live run as its callers see it."""

from datetime import UTC, datetime

from suffice import words
from suffice.analysis.baselines import VERDICTS, describe_verdicts, in_points
from suffice.analysis.live.setup import RunSetup
from suffice.analysis.live.state import Progress, TaskState
from suffice.core.live.betting import BettingTest
from suffice.models.report import Saving
from suffice.models.runs import NEXT_TASKS, Evidence, LiveComparison, Run, Spent, WaitingOn


def describe(
    setup: RunSetup, progress: Progress, test: BettingTest, upcoming: list[TaskState]
) -> Run:
    config, labels, left = setup.config, setup.tasks.labels, setup.size - progress.observed
    assert config.seed is not None
    tallies = progress.tallies()
    remaining = {
        name: tally.remaining(setup.expected_totals.get(name), left)
        for name, tally in tallies.items()
    }
    decided = bool(test.verdict.all())
    gap = upcoming[0] if upcoming and not decided else None
    behind = progress.observed - progress.tested
    waiting_on = None
    if gap is not None:
        waiting_on = WaitingOn(
            task=labels[gap.position],
            results_behind=behind,
            errors=gap.errors,
            claimed_until=gap.claimed_until,
        )
    run = Run(
        system=config.system,
        status="decided" if decided else "running",
        summary="",
        tasks=setup.size,
        observed=progress.observed,
        complete=left == 0,
        next_tasks=[labels[state.position] for state in upcoming],
        comparisons=_comparisons(setup, test),
        saving=Saving(tasks=left, **remaining),
        spent=Spent(**{name: tally.spent for name, tally in tallies.items() if tally.reports}),
        errored_tasks=[labels[i] for i in progress.retrying[:NEXT_TASKS]],
        errors_scored_zero=progress.errors_scored_zero,
        waiting_on=waiting_on,
        stalled=gap is not None and _is_stalled(gap, behind, setup.size),
        seed=config.seed,
        config=config,
    )
    run.summary = _summary(run)
    return run


def _is_stalled(gap: TaskState, results_behind: int, size: int) -> bool:
    abandoned = gap.errors > 0 or gap.claimed_until is not None
    # Runners that make no claims finish a little out of order, which is no stall.
    later_tasks = size - gap.position - 1
    passed_over = results_behind >= max(1, min(NEXT_TASKS, later_tasks))
    return gap.is_free(datetime.now(UTC)) and (abandoned or passed_over)


def _comparisons(setup: RunSetup, test: BettingTest) -> list[LiveComparison]:
    (better, not_better), (so_far, low, high) = test.evidence(), test.differences()
    seen = test.totals["seen"]
    return [
        LiveComparison(
            baseline=name,
            verdict=VERDICTS[test.verdict[i]],
            decided_at=int(test.decided_at[i]) or None,
            tasks=int(test.fixed["size"][i]),
            used=int(seen[i]),
            difference_pp=in_points(so_far[i]) if seen[i] else None,
            bounds_pp=(in_points(low[i]), in_points(high[i])),
            evidence=Evidence(better=better[i], not_better=not_better[i]),
            error_rate=setup.error_rate,
        )
        for i, name in enumerate(setup.config.baselines or [])
    ]


def _summary(run: Run) -> str:
    sentences = [
        describe_verdicts(run.system, run.config.threshold_pp, run.comparisons),
        f"It has results for {run.observed:,} of {words.count(run.tasks, 'task')}.",
    ]
    if run.status == "decided" and not run.complete:
        cost = f" and a cost of about {words.amount(run.saving.cost)}" if run.saving.cost else ""
        sentences.append(f"Stopping now saves {words.count(run.saving.tasks, 'task')}{cost}.")
    if run.errors_scored_zero:
        sentences.append(f"{words.count(run.errors_scored_zero, 'task')} errored and scored 0.")
    if run.stalled and run.waiting_on:
        sentences.append(
            f"The run is stalled on task {run.waiting_on.task}: run it, or post a score of 0."
        )
    return " ".join(sentences)
