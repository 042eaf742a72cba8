"""A judge, measured against people's labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median_low, multimode
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from suffice.core.agreement import (
    confusion_matrix,
    fleiss_kappa,
    macro_f1,
    partial_rank_correlation,
    weighted_kappa,
)
from suffice.errors import InputError
from suffice.grading.judge.prompt import shown_of
from suffice.grading.judge.verdict import Verdict
from suffice.grading.labels import Labels
from suffice.grading.subjects import Subject, Subjects
from suffice.grading.trace import Progress, TraceStream, to_json
from suffice.models import calibration as shapes
from suffice.models.calibration import Agreement, Calibration, CalibrationStatus, Label
from suffice.models.rubric import Rubric
from suffice.words import count, percent
lazy from suffice.grading.judge.judge import Judge

MIN_TRACES = 30
MIN_OUTSIDE_COMMONEST_CLASS = 5
MAX_UNJUDGED = 0.2
MIN_KAPPA = 0.6
MIN_KAPPA_BOUND = 0.4
SHOWN_DISAGREEMENTS = 100


class _Rated(NamedTuple):
    subject: Subject
    labels: list[Label]
    votes: list[int]
    """Each labeller's class, as a position from worst to best."""
    people: int | None
    """The commonest class, unless two are as common."""
    verdict: Verdict


def calibrate_judge(
    subjects: Subjects,
    traces: TraceStream,
    given: Iterable[Label],
    judge: Judge,
    on_progress: Progress = lambda done: None,
    warnings: Sequence[str] = (),
) -> Calibration:
    """Every labelled trace is judged, even one that fails a rule, so that the judge meets both."""
    rubric, labels = judge.rubric, Labels(given, judge.rubric)
    classes, scores = list(labels.classes), list(labels.classes.values())
    labelled = [
        ((subject, found), subject)
        for subject in subjects.read_for_scoring(traces, lambda done: on_progress(0))
        if subject.system != rubric.baseline and (found := labels.of(subject))
    ]
    if not labelled:
        raise InputError("No label fits a trace. A label names its trace's `system` and `task`.")

    rated: list[_Rated] = []
    answers = judge.ask_all(
        labelled, subjects.cases.content_hash, lambda: on_progress(len(rated) / len(labelled))
    )
    for (subject, found), answer in answers:
        if isinstance(answer, Verdict):
            votes = [scores.index(score) for score in labels.verdicts(found)]
            people = commonest[0] if len(commonest := multimode(votes)) == 1 else None
            rated.append(_Rated(subject, found, votes, people, answer))
    rated.sort(key=lambda item: item.subject.position)

    settled = [item for item in rated if item.people is not None]
    truth = np.array([item.people for item in settled], int)
    judged = np.array([_class_of(item.verdict.score, rubric) for item in settled], int)
    verdicts = _agreement(truth, judged, classes)
    status, grounds = _status(verdicts, 1 - len(rated) / len(labelled))
    lengths = [_length(item.subject, rubric) for item in settled]
    correlation, p_value = partial_rank_correlation(
        lengths, [item.verdict.score for item in settled], truth
    )
    return Calibration(
        **dict(judge.standing()) | {"status": status, "statement": f"{status} ({grounds})"},
        labelled=len(labelled),
        disputed=sum(bool(item.votes) and item.people is None for item in rated),
        verdicts=verdicts,
        dimensions=_dimensions(rated, rubric),
        violations=[_recall(name, rated) for name in rubric.violations],
        position_bias=_position_bias(rated),
        length_bias=shapes.LengthBias(correlation=correlation, p_value=p_value),
        labellers=_labellers(rated, len(classes)),
        disagreements=[
            _disagreement(settled[index].subject, classes[truth[index]], classes[judged[index]])
            for index in np.flatnonzero(truth != judged)[:SHOWN_DISAGREEMENTS]
        ],
        usage=judge.usage(),
        warnings=[*warnings, *subjects.warnings(), *labels.warnings(), *judge.warnings()],
    )


def _status(verdicts: Agreement, unjudged: float) -> tuple[CalibrationStatus, str]:
    labels = np.sum(verdicts.confusion, axis=1)
    commonest, traces = verdicts.classes[labels.argmax()], count(verdicts.traces, "trace")
    others = verdicts.traces - int(labels.max())
    if unjudged > MAX_UNJUDGED:
        return "uninformative", f"no verdict on {percent(unjudged, 0)} of the labelled traces"
    if verdicts.traces and not others:
        return "uninformative", f"every label is {commonest}"
    if verdicts.traces < MIN_TRACES:
        return "uninformative", f"{traces} labelled, of {MIN_TRACES} needed"
    if others < MIN_OUTSIDE_COMMONEST_CLASS:
        needed = MIN_OUTSIDE_COMMONEST_CLASS
        return "uninformative", f"all but {others} labels are {commonest}; {needed} must differ"
    assert verdicts.kappa is not None and verdicts.kappa_interval is not None
    grounds = f"kappa {verdicts.kappa:z.2f} on {traces}"
    if verdicts.kappa < MIN_KAPPA:
        return "poor", grounds
    if (low := verdicts.kappa_interval[0]) < MIN_KAPPA_BOUND:
        return "uninformative", f"{grounds}, but it could be as low as {low:z.2f}"
    return "calibrated", grounds


def _class_of(score: float, rubric: Rubric) -> int:
    return int(np.sign(score - 0.5)) + 1 if rubric.baseline else int(score >= rubric.pass_score)


def _length(subject: Subject, rubric: Rubric) -> int:
    """What the judge read of the trace, less the baseline's output in pairwise mode."""
    length = len(to_json(shown_of(subject.trace, rubric)))
    return length - len(to_json(subject.baseline.output)) if subject.baseline else length


def _agreement(people: ArrayLike, judged: ArrayLike, classes: list[str]) -> Agreement:
    confusion = confusion_matrix(people, judged, len(classes))
    traces, kappa = int(confusion.sum()), weighted_kappa(confusion)
    return Agreement(
        traces=traces,
        classes=classes,
        confusion=confusion.tolist(),
        accuracy=confusion.trace() / traces if traces else None,
        macro_f1=macro_f1(confusion) if traces else None,
        kappa=kappa.value if kappa else None,
        kappa_interval=(kappa.low, kappa.high) if kappa else None,
    )


def _dimensions(rated: Sequence[_Rated], rubric: Rubric) -> dict[str, Agreement]:
    agreements = {}
    for place, (name, dimension) in enumerate(rubric.dimensions.items()):
        people, judged = [], []
        for item in rated:
            given = [label.levels[name] for label in item.labels if name in label.levels]
            if given and (level := item.verdict.dimensions[place].level) is not None:
                people.append(dimension.levels.index(median_low(given)))
                judged.append(dimension.levels.index(level))
        if people:
            agreements[name] = _agreement(people, judged, list(map(str, dimension.levels)))
    return agreements


def _recall(name: str, rated: Sequence[_Rated]) -> shapes.ViolationRecall:
    """A violation counts as there if at least half of the trace's labellers named it."""
    outcomes = Counter(
        (
            2 * sum(name in label.violations for label in item.labels) >= len(item.labels),
            any(found.name == name for found in item.verdict.violations),
        )
        for item in rated
    )
    found, labelled = outcomes[True, True], outcomes[True, True] + outcomes[True, False]
    return shapes.ViolationRecall(
        name=name,
        labelled=labelled,
        found=found,
        recall=found / labelled if labelled else None,
        false_alarms=outcomes[False, True],
    )


def _position_bias(rated: Sequence[_Rated]) -> shapes.PositionBias | None:
    orders = [item.verdict.orders for item in rated if item.verdict.orders]
    if not orders:
        return None
    as_first, as_second = np.sign(np.round(np.array(orders).T - 0.5, 9))
    first_won = np.concatenate([as_first, -as_second])
    return shapes.PositionBias(
        pairs=len(orders),
        consistent=float(np.mean(as_first == as_second)),
        first_preferred=float(np.mean(first_won[first_won != 0] > 0)) if first_won.any() else None,
    )


def _labellers(rated: Sequence[_Rated], classes: int) -> shapes.LabellerAgreement | None:
    shared = [item for item in rated if len(item.votes) > 1]
    if not shared:
        return None
    votes = np.array([np.bincount(item.votes, minlength=classes) for item in shared])
    agreement, kappa = fleiss_kappa(votes)
    names = {label.labeller for item in shared for label in item.labels}
    return shapes.LabellerAgreement(
        labellers=max(len(names), int(votes.sum(1).max())),
        traces=len(shared),
        agreement=agreement,
        kappa=kappa,
    )


def _disagreement(subject: Subject, people: str, judge: str) -> shapes.Disagreement:
    return shapes.Disagreement(
        position=subject.position,
        system=subject.system,
        task=subject.case.id,
        trial=subject.trial,
        people=people,
        judge=judge,
    )
