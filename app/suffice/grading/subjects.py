"""Traces joined to their cases: what rules, labels and the judge are applied to."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct

from suffice.errors import InputError, LimitError
from suffice.grading.case_set import CaseSet
from suffice.grading.rules.engine import CaseRules, Rulebook, Ruling
from suffice.grading.trace import Progress, Trace, TraceStream
from suffice.limits import MAX_SYSTEMS
from suffice.models.cases import MAX_NAME_LENGTH, Case, is_sensitive
from suffice.models.rules import RuleSet
from suffice.words import count, listing

# The traces that are held, and ruled on, at once.
BATCH = 32


class Baseline(NamedTuple):
    """The baseline's attempt at a case, which the others are compared with in pairwise mode."""

    output: Any
    failed: bool
    sensitive: bool


class Subject(Struct, gc=False):
    position: int
    system: str
    trial: str
    place: int
    """The case's place in the case set."""
    case: Case
    rules: CaseRules
    trace: Trace
    sensitive: bool
    baseline: Baseline | None = None


class Subjects:
    """Building one checks every rule, so that a bad one is found before any trace is read."""

    def __init__(self, cases: CaseSet, rule_set: RuleSet, split: str | None = None) -> None:
        if split is not None and split not in cases.summary.splits:
            known = listing(list(cases.summary.splits)) or "none"
            raise InputError(f"No case is in the split {split!r}. The splits are: {known}.")
        self.cases, self.rule_set = cases, rule_set
        self._rulebook = Rulebook(rule_set)
        self.rules = {
            place: self._rulebook.for_case(case)
            for place, case in enumerate(cases.cases)
            if split in (None, case.split)
        }
        self._unknown: Counter[str] = Counter()

    def read(self, traces: TraceStream, on_progress: Progress) -> Iterator[Subject]:
        """The traces of the chosen cases. One that has no case is counted and left out."""
        self._unknown.clear()
        cases, hidden = self.cases.cases, self.cases.sensitive
        systems: dict[str | int, str] = {}
        trials: dict[tuple[str, int, str], int] = {}
        for position, trace in enumerate(traces(on_progress)):
            place = self.cases.place_of(trace)
            if place is None:
                self._unknown[str(trace.task)[:MAX_NAME_LENGTH]] += 1
            elif rules := self.rules.get(place):
                system = systems.get(trace.system) or _new_system(trace, position, systems)
                if trial := "" if trace.trial is None else str(trace.trial):
                    _check_name(trial, "trial", position)
                    if (first := trials.setdefault((system, place, trial), position)) != position:
                        raise InputError(
                            f"Traces {first + 1} and {position + 1} are both trial {trial} of "
                            f"{system!r} on {trace.task!r}. Remove one, or give it another trial."
                        )
                sensitive = hidden[place] or is_sensitive(trace.sensitivity)
                yield Subject(position, system, trial, place, cases[place], rules, trace, sensitive)
        if not systems:
            tasks = listing([repr(task) for task in self._unknown], 3) or "of other splits"
            raise InputError(
                f"No trace has a case: a trace's `task` must be a case's `id`, such as "
                f"{cases[next(iter(self.rules))].id!r}, and the tasks are {tasks}."
            )

    def read_for_scoring(self, traces: TraceStream, on_progress: Progress) -> Iterator[Subject]:
        """The same, but in pairwise mode each comes with what it is compared with."""
        if baseline := self.rule_set.judge and self.rule_set.judge.baseline:
            return self._paired(baseline, traces, on_progress)
        return self.read(traces, on_progress)

    def ruled(self, subjects: Iterator[Subject]) -> Iterator[tuple[Subject, Ruling]]:
        while batch := list(islice(subjects, BATCH)):
            try:
                rulings = self._rulebook.apply([s.rules for s in batch], [s.trace for s in batch])
            except RecursionError:
                among = f"{batch[0].position + 1} to {batch[-1].position + 1}"
                raise LimitError(f"One of traces {among} is nested too deeply.") from None
            yield from zip(batch, rulings, strict=True)

    def _paired(
        self, baseline: str, traces: TraceStream, on_progress: Progress
    ) -> Iterator[Subject]:
        """A first pass keeps the baseline's outputs. A trial meets its own, or else the first."""
        attempts: dict[int, dict[str, Baseline]] = {}
        first_pass = self.read(traces, lambda done: on_progress(0))
        for subject, ruling in self.ruled(s for s in first_pass if s.system == baseline):
            found = Baseline(subject.trace.output, ruling.score == 0, subject.sensitive)
            attempts.setdefault(subject.place, {}).setdefault(subject.trial, found)
        if not attempts:
            raise InputError(f"No trace is by {baseline!r}, the rubric's baseline.")
        for subject in self.read(traces, on_progress):
            if trials := attempts.get(subject.place):
                subject.baseline = trials.get(subject.trial) or trials[min(trials)]
                subject.sensitive |= subject.baseline.sensitive  # The judge may quote it.
            yield subject

    def warnings(self) -> list[str]:
        warnings = self._rulebook.warnings(self.cases.cases)
        if self._unknown:
            traces, tasks = count(self._unknown.total(), "trace"), listing(sorted(self._unknown))
            warnings.append(f"Left out {traces} whose task is not among the cases: {tasks}.")
        return warnings


def _new_system(trace: Trace, position: int, systems: dict[str | int, str]) -> str:
    if len(systems) == MAX_SYSTEMS:
        raise LimitError(f"The traces have over {MAX_SYSTEMS:,} systems; grade fewer at once.")
    name = systems[trace.system] = str(trace.system)
    _check_name(name, "system", position)
    return name


def _check_name(name: str, field: str, position: int) -> None:
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(
            f"Trace {position + 1}: `{field}` must be 1 to {MAX_NAME_LENGTH} printable characters."
        )
