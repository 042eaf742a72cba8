"""A gate's optional conditions. Each passes only if it would whatever the missing results were."""

import math

import numpy as np
import pandas as pd

from suffice.analysis.comparing import cells
from suffice.analysis.comparing.evidence import Evidence, Observed, outcome_of
from suffice.core.inference.gaps import quantile_bounds
from suffice.core.leaderboard import TIE
from suffice.models.gate import Condition, ConditionName
from suffice.words import count, listing


def hard_violations(evidence: Evidence) -> Condition:
    candidate, baseline = evidence.observe(cells.violations(evidence.attempts))
    if not len(candidate.values):
        return _no_data("hard_violations", "hard_violation")
    outcome = outcome_of(
        passes=bool(candidate.most.sum() <= baseline.least.sum() + TIE),
        fails=bool(candidate.least.sum() > baseline.most.sum() + TIE),
    )
    ours, theirs = (int(side.values.sum()) for side in (candidate, baseline))
    per_run = "" if (candidate.expected == baseline.expected).all() else " for each trial"
    scale = evidence.candidate_gaps.trials_expected / evidence.baseline_gaps.trials_expected
    detail = (
        f"The candidate has {count(ours, 'hard violation')} in"
        f" {count(len(candidate.values), 'attempt')}, and the baseline {theirs:,} in"
        f" {len(baseline.values):,}. This compares counts{per_run}, with no test of significance."
    )
    if candidate.unknown.any() or baseline.unknown.any():
        detail += (
            f" Missing or unchecked attempts could be either: {candidate.unknown.sum():,} of the"
            f" candidate and {baseline.unknown.sum():,} of the baseline."
        )
    return Condition(
        name="hard_violations",
        outcome=outcome,
        detail=detail,
        value=ours,
        limit=scale * theirs,
        bounds=(ours, ours + int(candidate.unknown.sum())),
        tasks=cells.labels_where(evidence.attempts.task_labels, candidate.totals > 0),
    )


def p95_latency(evidence: Evidence, budget: float) -> Condition:
    latency, _ = evidence.observe(evidence.attempts.rows["latency_ms"].to_numpy())
    if not latency.values.any():
        return _no_data("p95_latency", "a latency_ms above 0")
    p95 = float(np.quantile(latency.values, 0.95))
    bounds = quantile_bounds(latency.values, int(latency.unknown.sum()), 0.95)
    figures = f"P95 latency is {p95:,.10g} ms, against a budget of {budget:,.10g} ms."
    return _within_budget("p95_latency", latency, p95, bounds, budget, figures)


def cost_per_task(evidence: Evidence, budget: float) -> Condition:
    cost, _ = evidence.observe(evidence.attempts.rows["cost"].to_numpy())
    # Harnesses write 0 for a model whose price they don't know, and that would fit any budget.
    if not cost.values.any():
        return _no_data("cost_per_task", "a cost above 0, or tokens and a price")
    mean = float((cost.totals[cost.known > 0] / cost.known[cost.known > 0]).mean())
    bounds = float(cost.least.mean()), math.inf if cost.unknown.any() else mean
    figures = f"The cost for each task is {mean:,.6g}, against a budget of {budget:,.6g}."
    return _within_budget("cost_per_task", cost, mean, bounds, budget, figures)


def regression_set(evidence: Evidence, ids: list[str], pass_score: float | None) -> Condition:
    """A task newly fails if the baseline passed every trial, and the candidate none."""
    attempts = evidence.attempts
    labels, own_ids = pd.Index(attempts.task_labels), pd.Index(attempts.tasks["task"].astype("str"))
    named = labels.isin(ids) | own_ids.isin(ids)
    absent = sorted(set(ids) - {*labels[named], *own_ids[named]})

    lowest, highest = cells.trial_extremes(attempts, evidence.attempt_scores)
    now, before = evidence.sides
    best_now = np.nan_to_num(highest[now], nan=0)
    worst_before = np.nan_to_num(lowest[before], nan=1)
    mark = (pass_score or 1) - TIE
    regressed = (worst_before >= mark) & (best_now < mark)
    candidate, baseline = evidence.scores
    complete = (candidate.unknown + baseline.unknown)[: len(labels)] == 0
    failing = cells.labels_where(attempts.task_labels, named & regressed & complete)
    unsettled = cells.labels_where(attempts.task_labels, named & regressed & ~complete)
    # With partial credit and no pass mark, any drop might have crossed it.
    dropped = (worst_before > best_now + TIE) & ~regressed & (pass_score is None)
    partial = cells.labels_where(attempts.task_labels, named & dropped)

    size = count(int(named.sum()) + len(absent), "task")
    notes = {
        "Newly failing: {}.": failing,
        "Missing results could hide a new failure of {}.": unsettled,
        "Not among the results: {}.": absent,
        "A partial score fell on {}; set pass_score to say what passes.": partial,
    }
    sentences = [note.format(listing(tasks, 10)) for note, tasks in notes.items() if tasks]
    return Condition(
        name="regression_set",
        outcome=outcome_of(passes=bool(ids) and not sentences, fails=bool(failing)),
        detail=" ".join([f"The regression set has {size}.", *(sentences or ["None newly fails."])]),
        value=len(failing),
        limit=0,
        bounds=(len(failing), sum(map(len, notes.values()))),
        tasks=failing or [*unsettled, *absent, *partial],
    )


def _no_data(name: ConditionName, needed: str) -> Condition:
    detail = f"No attempt of the candidate has {needed}. Record it, or remove the condition."
    return Condition(name=name, outcome="inconclusive", detail=detail)


def _within_budget(
    name: ConditionName,
    observed: Observed,
    value: float,
    bounds: tuple[float, float],
    budget: float,
    detail: str,
) -> Condition:
    low, high = bounds
    outcome = outcome_of(passes=high <= budget * (1 + TIE), fails=low > budget * (1 + TIE))
    if unknown := int(observed.unknown.sum()):
        effect = "could" if outcome == "inconclusive" else "can't"
        detail += (
            f" It is missing for {count(unknown, 'attempt')}, which {effect} change the outcome."
        )
        if outcome == "inconclusive":
            detail += " Record it for every attempt, errored ones too."
    return Condition(
        name=name,
        outcome=outcome,
        detail=detail,
        value=value,
        limit=budget,
        bounds=(low, cells.optional(high)),
    )
