"""The verdict on a finished partial run."""

from typing import Literal, NamedTuple

import numpy as np

from suffice import words
from suffice.analysis.baselines import VERDICTS, Baselines, describe_verdicts, in_points
from suffice.analysis.new_scores import NewScores, requested_rows, rows_of
from suffice.analysis.plans import Schedule
from suffice.attempts import Attempts
from suffice.core.coverage import coverage_needs
from suffice.core.leaderboard import Flags, Floats, Ints, Leaderboard, is_better, is_pass_fail
from suffice.core.rules.finite import finite_verdict
from suffice.models.plans import (
    CoverageGap,
    PartialComparison,
    PartialVerdict,
    PlanConfig,
    VerdictRequest,
)


def judge_partial_run(
    attempts: Attempts, request: VerdictRequest, results: Attempts | None = None
) -> PartialVerdict:
    """`results` are the new system's, where they were read from files and not sent in `request`."""
    if results is None:
        system, rows = request.system, requested_rows(attempts, request)
    else:
        system, rows = rows_of(results, request.system)
    config = request.plan.config if request.plan else PlanConfig(budget_pct=100)
    baselines = Baselines.of(attempts, config, system)
    schedule = Schedule.redrawn(baselines, request.plan) if request.plan else None
    changes = request.model_dump(include={"baselines", "threshold_pp"}, exclude_none=True)
    config = config.model_copy(update=changes)
    if request.baselines:
        baselines = Baselines.of(attempts, config, system)

    new = NewScores.of(rows, baselines, config.errors, request.full_run)
    new = new.within(schedule) if schedule else new
    judged = [
        _Judge(name, scores, baselines.history, config, schedule).judge(new)
        for name, scores in zip(baselines.names, baselines.scores, strict=True)
    ]
    looks_taken = max(one.looks_taken for one in judged)
    wanted = np.any([one.wanted for one in judged], axis=0)
    offered = schedule.order[wanted[schedule.order]].tolist() if schedule else []
    details = baselines.tasks.details(offered, baselines.expected.get("cost"))

    status: Literal["decided", "extend", "incomplete", "unresolved"] = "unresolved"
    if all(one.comparison.basis for one in judged):
        status = "decided"
    elif offered:
        status = "extend" if looks_taken else "incomplete"
    verdict = PartialVerdict(
        statement="",
        system=system or "candidate",
        status=status,
        threshold_pp=config.threshold_pp,
        total_tasks=len(new.scores),
        observed=int((~np.isnan(new.scores)).sum()),
        errored_tasks=int(new.errored.sum()),
        looks_taken=looks_taken,
        comparisons=[one.comparison for one in judged],
        next_tasks=[detail.task for detail in details],
        next_details=details,
    )
    verdict.statement = _statement(verdict, new, planned=schedule is not None)
    return verdict


class _Judged(NamedTuple):
    comparison: PartialComparison
    looks_taken: int
    wanted: Flags
    """The tasks that its next look lacks."""


class _Judge:
    """Compares a new system with one baseline, on that baseline's tasks."""

    def __init__(
        self,
        name: str,
        baseline: Floats,
        history: Leaderboard,
        config: PlanConfig,
        schedule: Schedule | None,
    ) -> None:
        self._name, self._baseline, self._history = name, baseline, history
        self._looks = schedule.looks() if schedule else []
        self._threshold, self._slack = config.threshold_pp / 100, config.coverage_slack
        self._own = ~np.isnan(baseline)
        self._sizes = np.bincount(history.group_of[self._own], minlength=len(history.groups))

    def judge(self, new: NewScores) -> _Judged:
        """`not_better` must hold even if the zeros that may not have been run were passes."""
        judged = self._compare(new.scores)
        if judged.comparison.verdict == "better" or not new.doubtful.any():
            return judged
        at_best = self._compare(np.where(new.doubtful, 1, new.scores)).comparison
        one = judged.comparison
        one.bounds_pp = one.bounds_pp[0], at_best.bounds_pp[1]
        if at_best.verdict != "not_better":
            one.verdict, one.basis, one.decided_at = "unresolved", None, None
        return judged

    def _compare(self, scores: Floats) -> _Judged:
        own, size = self._own, int(self._own.sum())
        seen = np.flatnonzero(own & ~np.isnan(scores))
        used: Ints = seen
        lacking, side, looks = np.zeros(len(own), bool), 0, 0
        # A declared look is taken on exactly its tasks, whatever else has been run.
        for planned, cutoff in self._looks:
            tasks = planned[own[planned]]
            lacking[tasks] = np.isnan(scores[tasks])
            if lacking.any():
                break
            used, looks = tasks, looks + 1
            if len(tasks) < size and (side := self._look(scores, tasks, cutoff)):
                break

        basis: Literal["plan", "certain"] | None = "plan" if side else None
        low = float(scores[seen].sum() - self._baseline[own].sum()) / size
        high = low + (size - len(seen)) / size
        if is_better(low, self._threshold) == is_better(high, self._threshold):
            side, basis, used = 1 if is_better(low, self._threshold) else -1, "certain", seen
        differences = scores[seen] - self._baseline[seen]
        comparison = PartialComparison(
            baseline=self._name,
            verdict=VERDICTS[side],
            basis=basis,
            decided_at=len(used) if side else None,
            tasks=size,
            observed=len(seen),
            difference_pp=in_points(float(differences.mean())) if len(seen) else None,
            bounds_pp=(in_points(low), in_points(high)),
            coverage_gaps=self._gaps(used),
        )
        return _Judged(comparison, looks, wanted=lacking & (side == 0))

    def _look(self, scores: Floats, tasks: Ints, cutoff: float) -> int:
        if self._gaps(tasks):
            return 0
        pass_fail = is_pass_fail(scores[tasks]) and is_pass_fail(self._baseline)
        differences, groups = scores[tasks] - self._baseline[tasks], self._history.group_of[tasks]
        side = finite_verdict(differences, groups, self._sizes, self._threshold, cutoff, pass_fail)
        return int(side)

    def _gaps(self, tasks: Ints) -> list[CoverageGap]:
        names, sizes = self._history.groups, self._sizes
        counts = np.bincount(self._history.group_of[tasks], minlength=len(sizes))
        needs = coverage_needs(sizes, len(tasks), self._slack)
        return [
            CoverageGap(group=names[i], size=sizes[i], required=needs[i], observed=counts[i])
            for i in np.flatnonzero(counts < needs)
        ]


def _statement(verdict: PartialVerdict, new: NewScores, planned: bool) -> str:
    errors = f", {verdict.errored_tasks:,} of them with an error" if verdict.errored_tasks else ""
    sentences = [
        describe_verdicts(verdict.system, verdict.threshold_pp, verdict.comparisons),
        f"It has results for {verdict.observed:,} of"
        f" {words.count(verdict.total_tasks, 'task')}{errors}.",
        _advice(verdict, int(new.doubtful.sum()), planned),
        *new.notes,
    ]
    return " ".join(filter(None, sentences))


def _advice(verdict: PartialVerdict, doubtful: int, planned: bool) -> str:
    offered = words.count(len(verdict.next_tasks), "more task")
    if verdict.status == "decided":
        return ""
    if verdict.status == "extend":
        return f"Run {offered} for the plan's next look."
    if verdict.status == "incomplete":
        return f"The plan's first look needs results for {offered}."
    if doubtful:
        return (
            f"Nothing shows that the {words.count(doubtful, 'task')} with a score of 0 were run."
            " If every task was, set full_run (--full-run). If not, give the plan that was run, or"
            " only the results of the tasks that were."
        )
    if planned:
        return (
            "The plan declared no further look, and an undeclared one would raise the error rate."
            " Only the full benchmark, or a fresh plan or live run, can settle it."
        )
    return (
        "No plan was given, so these tasks can't be taken for a random sample: only the bounds"
        " hold. Give the plan if they came from one."
    )
