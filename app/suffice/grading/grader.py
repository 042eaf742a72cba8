"""Scoring traces. Rules come first, then people's labels, and last the judge."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from statistics import fmean

from suffice.errors import InputError
from suffice.grading.labels import Labels
from suffice.grading.ledger import Ledger
from suffice.grading.subjects import Subject, Subjects
from suffice.grading.trace import Progress, TraceStream, fingerprint
from suffice.models.calibration import JudgeStanding, Label
from suffice.models.grading import GradedAttempt, Judgement, ScoredBy
lazy from suffice.grading.judge.judge import Judge

# Raise this when a check's meaning changes, so that old and new scores are told apart.
RULES_VERSION = 2


class Grader:
    """One grading: `run` fills `ledger`."""

    def __init__(
        self,
        subjects: Subjects,
        labels: Iterable[Label],
        judge: Judge | None,
        calibration: JudgeStanding | None,
    ) -> None:
        if calibration and (judge is None or calibration.judge_version != judge.version):
            raise InputError(
                "The calibration is of another judge: the model, rubric or request settings "
                "differ. Calibrate this one, or leave the calibration out."
            )
        self.subjects, self.judge, self.ledger = subjects, judge, Ledger()
        self.standing = judge.standing(calibration) if judge else None
        self._labels = Labels(labels, subjects.rule_set.judge)
        self._baseline = judge.rubric.baseline if judge else None
        rules = subjects.rule_set.model_dump(mode="json", exclude={"judge"}, exclude_defaults=True)
        judged = judge and [judge.version, self._baseline]
        self.version = fingerprint([RULES_VERSION, rules, judged])[:16]
        self._done = 0.0

    def run(self, traces: TraceStream, on_progress: Progress) -> None:
        def on_reading(done: float) -> None:
            self._done = done
            on_progress(done)

        unsettled = self._settle(self.subjects.read_for_scoring(traces, on_reading))
        if not (self.judge and self.standing):
            deque(unsettled, maxlen=0)
            return
        calibration, cases = self.standing.statement, self.subjects.cases.content_hash
        answers = self.judge.ask_all(unsettled, cases, lambda: on_progress(self._done))
        with closing(answers):
            for attempt, answer in answers:
                if isinstance(answer, Exception):
                    attempt.judgement = Judgement(None, calibration, [], str(answer))
                    attempt.score = attempt.scored_by = None
                else:
                    attempt.judgement = Judgement(answer.score, calibration, answer.dimensions)
                    attempt.findings += answer.findings()
                    passed = answer.score >= self.judge.rubric.pass_score
                    self._lower(attempt, answer.score, "judge", passed)

    def warnings(self) -> list[str]:
        judged = self.judge.warnings() if self.judge else []
        return self.subjects.warnings() + self._labels.warnings() + judged

    def _settle(self, subjects: Iterator[Subject]) -> Iterator[tuple[GradedAttempt, Subject]]:
        """Enter each trace in the ledger, and yield those that a judge may still score."""
        for subject, ruling in self.subjects.ruled(subjects):
            attempt = GradedAttempt(
                subject.position,
                subject.system,
                subject.case.benchmark,
                subject.case.id,
                subject.trial,
                ruling.score,
                None if ruling.score is None else "rules",
                ruling.task_success,
                ruling.hard_violation,
                ruling.within_budget,
                ruling.findings,
                subject.sensitive,
            )
            self.ledger.enter(attempt, subject)
            labels = self._labels.of(subject)
            if attempt.score == 0:
                continue
            if subject.system == self._baseline:
                self._lower(attempt, 0.5, "rules")
            elif subject.baseline and subject.baseline.failed:
                self._lower(attempt, 1.0, "rules")
            elif labels and (verdicts := self._labels.verdicts(labels)):
                self._lower(attempt, fmean(verdicts), "labels", fmean(verdicts) > 0.5)
            else:
                yield attempt, subject

    def _lower(
        self, attempt: GradedAttempt, share: float, source: ScoredBy, passed: bool | None = None
    ) -> None:
        """Weaker evidence can only lower what the rules gave. A win says nothing of the task."""
        attempt.score = share if attempt.score is None else attempt.score * share
        attempt.scored_by = source
        if attempt.task_success is None and not self._baseline:
            attempt.task_success = passed
