"""The gate's main condition: the candidate is no further behind than the margin."""

import math
from collections.abc import Iterator

from suffice.analysis.comparing.evidence import Evidence, outcome_of
from suffice.core.inference.gaps import lowest_low
from suffice.core.inference.intervals import paired_low
from suffice.core.inference.power import tasks_to_clear
from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import TIE, Floats
from suffice.models.gate import Condition, GateConfig, Outcome
from suffice.words import count, points

_PLACES = {"pass": "stays above", "fail": "lies below", "inconclusive": "straddles"}


def non_inferiority(
    evidence: Evidence, differences: Floats, margin_pp: float, config: GateConfig
) -> Condition:
    """`differences` are those on the tasks that both systems have."""
    candidate, baseline = evidence.scores
    least, most = candidate.least - baseline.most, candidate.most - baseline.least
    low = 100 * lowest_low(least, most, config.confidence)
    high = -100 * lowest_low(-most, -least, config.confidence)
    limit = 0 - margin_pp  # Never a negative zero.
    outcome = outcome_of(passes=low >= limit - TIE, fails=high < limit - TIE)

    seen, gaps = Sums.of(differences), list(_describe_gaps(evidence))
    sentences = [
        f"The difference is {points(100 * float(seen.mean), 2)} on"
        f" {count(len(differences), 'task')}.",
        *gaps,
        f"{'With missing results at their worst and best, the' if gaps else 'The'}"
        f" {100 * config.confidence:g}% interval is {low:+.2f} to {high:+.2f}, which"
        f" {_PLACES[outcome]} the margin of {limit:g} pp.",
    ]
    sentences += _assumed_plan(evidence, config, outcome)
    passing_margin_pp = tasks_needed = None
    if outcome == "inconclusive":
        sentences += _gap_remedies(evidence, config)
        if (margin := math.ceil(-100 * low - TIE) / 100) < 100:
            passing_margin_pp = margin
            sentences.append(f"A margin of {margin:g} pp would pass.")
        tasks_needed = tasks_to_clear(seen, limit / 100, config.confidence)
        if tasks_needed is None:
            sentences.append("More tasks with results like these would not pass.")
        elif tasks_needed > len(differences):
            sentences.append(f"Results like these would pass on {tasks_needed:,} tasks.")
    return Condition(
        name="non_inferiority",
        outcome=outcome,
        detail=" ".join(sentences),
        value=100 * float(paired_low(seen, config.confidence)),
        limit=limit,
        bounds=(low, high),
        passing_margin_pp=passing_margin_pp,
        tasks_needed=tasks_needed,
    )


def _assumed_plan(evidence: Evidence, config: GateConfig, outcome: Outcome) -> Iterator[str]:
    """Tasks or runs that were left out whole leave no trace, so say what was taken as the plan."""
    ours, theirs = evidence.candidate_gaps.trials_expected, evidence.baseline_gaps.trials_expected
    if ours != theirs and config.trials is None:
        yield (
            f"The candidate is taken to have {count(ours, 'trial')} of each task and the baseline"
            f" {theirs:,}."
        )
    elif outcome == "pass" and not (config.expected_tasks and config.trials):
        yield (
            f"The plan is taken to be {count(evidence.tasks, 'task')} of {count(ours, 'trial')}"
            " each. Set expected_tasks and trials, so that none can be left out unseen."
        )


def _describe_gaps(evidence: Evidence) -> Iterator[str]:
    for role, gaps in ("candidate", evidence.candidate_gaps), ("baseline", evidence.baseline_gaps):
        lacking = []
        if gaps.missing_tasks:
            lacking.append(f"{gaps.missing_tasks:,} of {count(evidence.tasks, 'task')}")
        if gaps.missing_trials:
            trials = count(gaps.missing_trials, "trial")
            lacking.append(f"{trials}, at {gaps.trials_expected} for each task")
        if lacking:
            yield f"The {role} lacks {' and '.join(lacking)}."


def _gap_remedies(evidence: Evidence, config: GateConfig) -> Iterator[str]:
    both = evidence.candidate_gaps, evidence.baseline_gaps
    attempted = int(evidence.counts.any(axis=0).sum())
    if attempted < evidence.tasks and config.expected_tasks is None:
        yield f"Run the missing tasks, or set expected_tasks to {attempted} if that was the plan."
    elif any(gaps.missing_tasks for gaps in both):
        yield "Run the missing tasks, or give the task list if a subset was planned."
    if any(gaps.missing_trials for gaps in both):
        fewest = evidence.counts[evidence.counts > 0].min()
        uneven = config.trials is None and fewest < max(gaps.trials_expected for gaps in both)
        otherwise = f", or set trials to {fewest} if that was the plan" if uneven else ""
        yield f"Run the missing trials{otherwise}."
