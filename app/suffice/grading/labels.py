"""People's labels, matched to the traces that they are about."""

from collections import defaultdict
from collections.abc import Iterable

from suffice.errors import InputError
from suffice.grading.subjects import Subject
from suffice.models.calibration import Label
from suffice.models.rubric import Rubric
from suffice.words import count, listing

POINTWISE = {"fail": 0.0, "pass": 1.0}
PAIRWISE = {"loss": 0.0, "tie": 0.5, "win": 1.0}


class Labels:
    """Checks the labels against the rubric, and hands each to exactly one trace."""

    def __init__(self, labels: Iterable[Label], rubric: Rubric | None) -> None:
        self._rubric = rubric
        self.classes = PAIRWISE if rubric and rubric.mode == "pairwise" else POINTWISE
        self._by_task: dict[tuple[str, str], list[Label]] = defaultdict(list)
        self._used: set[int] = set()
        for label in labels:
            if problem := self._problem(label):
                raise InputError(f"The label of {_about(label)} {problem}.")
            self._by_task[label.system, label.task].append(label)

    def of(self, subject: Subject) -> list[Label]:
        if not self._by_task:
            return []
        found = [
            label
            for label in self._by_task.get((subject.system, subject.case.id), ())
            if label.trial in ("", subject.trial)
            and label.benchmark in ("", subject.case.benchmark, subject.trace.benchmark)
        ]
        for label in found:
            if id(label) in self._used:
                raise InputError(
                    f"The label of {_about(label)} fits several traces. Give the traces and "
                    "their labels a `trial`, or a `benchmark`."
                )
            self._used.add(id(label))
        return found

    def verdicts(self, labels: Iterable[Label]) -> list[float]:
        return [verdict for verdict in map(self._verdict, labels) if verdict is not None]

    def _verdict(self, label: Label) -> float | None:
        """A label as a score: what it says outright, or else what its levels add up to."""
        if label.label:
            return self.classes[label.label]
        if label.violations:
            return 0.0
        if self._rubric is None or len(label.levels) < len(self._rubric.dimensions):
            return None
        dimensions = self._rubric.dimensions.items()
        shares = {name: dimension.share(label.levels[name]) for name, dimension in dimensions}
        return float(self._rubric.weighted_mean(shares) >= self._rubric.pass_score)

    def warnings(self) -> list[str]:
        labels = [label for alike in self._by_task.values() for label in alike]
        unused = [_about(label) for label in labels if id(label) not in self._used]
        if not unused:
            return []
        return [f"No graded trace fits {count(len(unused), 'label')}: {listing(unused, 3)}."]

    def _problem(self, label: Label) -> str | None:
        if label.label not in (None, *self.classes):
            return f"is {label.label}, but this grading takes {' or '.join(self.classes)}"
        if self._rubric is None:
            return None
        if self.classes is PAIRWISE and label.label is None:
            return "needs a `label` of win, tie or loss"
        for name, level in label.levels.items():
            if name not in self._rubric.dimensions:
                return f"has a level for {name}, which is not a dimension of the rubric"
            if level not in (levels := self._rubric.dimensions[name].levels):
                return f"gives {name} {level}, outside the rubric's {levels[0]} to {levels[-1]}"
        if unknown := sorted(set(label.violations) - set(self._rubric.violations)):
            return f"names {listing(unknown)}, which the rubric's violations don't list"
        return None


def _about(label: Label) -> str:
    return f"{label.system!r} on {label.task!r}"
