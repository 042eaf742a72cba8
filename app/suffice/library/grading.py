"""Grading traces, and calibrating a judge, on this machine."""

import gc
from collections.abc import Generator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

from suffice.analysis.grading import Graded, grade_traces
from suffice.grading.inputs import (
    Document,
    Records,
    TraceFiles,
    cases_for,
    read_document,
    read_labels,
)
from suffice.grading.subjects import Subjects
from suffice.grading.trace import Progress
from suffice.models.calibration import Calibration, JudgeStanding
from suffice.models.rubric import Rubric
from suffice.models.rules import RuleSet
lazy from suffice.analysis.calibration import calibrate_judge
lazy from suffice.grading.judge.cache import FileCache
lazy from suffice.grading.judge.judge import Judge
lazy from suffice.grading.judge.settings import JudgeSettings


def grade(
    cases: Records | None,
    traces: Records,
    *,
    rules: RuleSet | Document | None = None,
    split: str | None = None,
    labels: Records | None = None,
    calibration: JudgeStanding | Document | None = None,
    cache: str | PathLike[str] | None = None,
    on_progress: Progress = lambda done: None,
) -> Graded:
    """Score traces. The result's `attempts` can be given to `report`, `compare` and `gate`.

    Cases, traces and labels are each a path, several paths, or dicts. `cases` can be None for a
    harness's logs. `rules` is a path or a dict; if it has a rubric, the SUFFICE_JUDGE_* variables
    name the judge, whose replies are kept in the file `cache`.
    """
    rule_set = read_document(RuleSet, rules or {})
    files = TraceFiles(traces)
    with _judge(rule_set.judge, cache) if rule_set.judge else _without_collection() as judge:
        subjects = Subjects(cases_for(cases, files), rule_set, split)
        return grade_traces(
            subjects,
            files,
            labels=() if labels is None else read_labels(labels),
            judge=judge,
            calibration=read_document(JudgeStanding, calibration) if calibration else None,
            warnings=files.warnings,
            on_progress=on_progress,
        )


def calibrate(
    cases: Records | None,
    traces: Records,
    labels: Records,
    *,
    rules: RuleSet | Document,
    split: str | None = None,
    cache: str | PathLike[str] | None = None,
    on_progress: Progress = lambda done: None,
) -> Calibration:
    """Measure the rules' judge against people's labels. Pass the result on to `grade`."""
    rule_set = read_document(RuleSet, rules)
    files = TraceFiles(traces)
    with _judge(rule_set.rubric(), cache) as judge:
        subjects = Subjects(cases_for(cases, files), rule_set, split)
        given = read_labels(labels)
        return calibrate_judge(subjects, files, given, judge, on_progress, files.warnings)


@contextmanager
def _without_collection() -> Generator[None]:
    """Rules leave no cycles, and searching the results for some takes a tenth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            if not gc.get_freeze_count():  # This ages the results, so they aren't searched next.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@contextmanager
def _judge(rubric: Rubric, cache: str | PathLike[str] | None) -> Generator[Judge]:
    settings = JudgeSettings.from_environment()
    with closing(FileCache(Path(cache) if cache else None)) as replies:
        yield Judge(rubric, settings, replies)
