"""Cases, traces and rules to graded attempts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, groupby
from math import fsum
from operator import attrgetter, truediv

from suffice.grading.grader import Grader
from suffice.grading.subjects import Subjects
from suffice.grading.trace import Progress, TraceStream
from suffice.models.calibration import JudgeStanding, Label
from suffice.models.grading import (
    GradedAttempt,
    GradingResult,
    GradingSummary,
    RuleTally,
    SystemGrades,
)
from suffice.words import count, listing
lazy from suffice.analysis.graded_table import graded_table
lazy from suffice.attempts.table import Attempts
lazy from suffice.grading.judge.judge import Judge


def grade_traces(
    subjects: Subjects,
    traces: TraceStream,
    *,
    labels: Iterable[Label] = (),
    judge: Judge | None = None,
    calibration: JudgeStanding | None = None,
    warnings: Sequence[str] = (),
    on_progress: Progress = lambda done: None,
) -> Graded:
    """`warnings` are the reader's, which it may add to as the traces are read."""
    grader = Grader(subjects, labels, judge, calibration)
    grader.run(traces, on_progress)
    return Graded(grader, warnings)


class Graded:
    """A finished grading: `result` for its findings, and `attempts` for every other analysis."""

    def __init__(self, grader: Grader, read_warnings: Sequence[str]) -> None:
        self._grader = grader
        self.grades = grader.ledger.attempts
        self.summary = GradingSummary(
            evaluator_version=grader.version,
            traces=len(self.grades),
            systems=list(_systems(self.grades)),
            rules=_broken_rules(self.grades),
            case_set=grader.subjects.cases.summary,
            judge=grader.standing,
            judge_usage=grader.judge.usage() if grader.judge else None,
            warnings=[*read_warnings, *grader.warnings(), *_doubts(grader)],
        )
        self.result = GradingResult.model_construct(**dict(self.summary), attempts=self.grades)

    def __repr__(self) -> str:
        systems = count(len(self.summary.systems), "system")
        return f"<Graded: {count(len(self.grades), 'trace')} of {systems}>"

    @cached_property
    def attempts(self) -> Attempts:
        return graded_table(self._grader, self.summary.warnings)


def _systems(grades: list[GradedAttempt]) -> Iterator[SystemGrades]:
    name_of = attrgetter("system")
    for name, group in groupby(sorted(grades, key=name_of), name_of):
        own = list(group)
        tasks = [(attempt.benchmark, attempt.task) for attempt in own]
        scores = [attempt.score for attempt in own]
        yield SystemGrades(
            name=name,
            traces=len(own),
            unscored=scores.count(None),
            score=_mean_over_tasks(tasks, scores),
            task_success=_mean_over_tasks(tasks, [attempt.task_success for attempt in own]),
            hard_violations=[attempt.hard_violation for attempt in own].count(True),
            over_budget=[attempt.within_budget for attempt in own].count(False),
        )


def _mean_over_tasks(tasks: list[tuple[str, str]], values: Sequence[float | None]) -> float | None:
    """Each task counts once, however many of its trials have a value."""
    known = [value is not None for value in values]
    trials = Counter(compress(tasks, known))
    weights = map(trials.__getitem__, compress(tasks, known))
    total = fsum(map(truediv, compress(values, known), weights, strict=True))
    return total / len(trials) if trials else None


def _broken_rules(grades: list[GradedAttempt]) -> list[RuleTally]:
    tally = Counter(
        broken
        for attempt in grades
        if attempt.findings
        for broken in {(finding.rule, finding.severity) for finding in attempt.findings}
    )
    return [
        RuleTally(rule=rule, severity=severity, traces=traces)
        for (rule, severity), traces in sorted(tally.items(), key=lambda t: (-t[1], t[0]))
    ]


def _doubts(grader: Grader) -> Iterator[str]:
    """What a reader of the scores should know."""
    grades, leaks = grader.ledger.attempts, grader.subjects.cases.leak_kinds
    if tasks := [a.task for a in grades if a.score is None and not a.judgement]:
        yield (
            f"{count(len(tasks), 'trace')} got no score, as nothing says whether the task was "
            f"done. Give a `reference`, a task rule or a judge for {listing(sorted(set(tasks)))}."
        )
    if unmeasured := [attempt.within_budget for attempt in grades].count(None):
        yield f"A cost or time budget has no measure to check in {count(unmeasured, 'trace')}."
    if any(attempt.judgement and attempt.judgement.error for attempt in grades):
        yield (
            "The means leave out the traces that got no verdict, and count all that failed a rule, "
            "so they lean low. Grade again to ask the judge about only those."
        )
    if grader.standing and grader.standing.status != "calibrated":
        yield f"The judge is {grader.standing.statement}."
    if leaks:
        kinds = listing(sorted(set().union(*leaks.values())))
        yield f"Leakage ({kinds}) involves {count(len(leaks), 'case')}."
