"""How each run was made and graded, and what that means for comparing them."""

import numpy as np

from suffice.analysis.comparing.cells import system_rows
from suffice.attempts import Attempts
from suffice.models.comparison import Graders, VersionChange
from suffice.models.reading import VERSIONS
from suffice.models.standings import Finding, SystemStatistics
from suffice.words import count, listing

ENGINE_VERSION = "2"
"""Raised whenever the same data and config would give another result."""


def run_versions(attempts: Attempts, system: int) -> dict[str, list[str]]:
    recorded = {name: list(_tally(attempts, system, f"{name}_version")) for name in VERSIONS}
    return {name: values for name, values in recorded.items() if values}


def graders(attempts: Attempts, system: int) -> Graders:
    return Graders(
        scored_by=_tally(attempts, system, "scored_by"),
        judge_calibration=list(_tally(attempts, system, "judge_calibration")),
        leakage=_leakage(attempts, system),
    )


def version_changes(
    candidate: SystemStatistics, baseline: SystemStatistics
) -> tuple[list[VersionChange], bool | None]:
    """What differs besides the model, and whether the model alone can take the credit."""
    sides = [
        VersionChange(
            name=name,
            candidate=candidate.versions.get(name, []),
            baseline=baseline.versions.get(name, []),
        )
        for name in VERSIONS
        if name != "model"
    ]
    changes = [side for side in sides if side.candidate != side.baseline]
    return changes, not changes if any(side.candidate or side.baseline for side in sides) else None


def run_findings(attempts: Attempts, runs: list[SystemStatistics]) -> list[Finding]:
    """Mismatched versions, doubtful judges, leakage and the reader's warnings."""
    findings = []
    for name in ("data", "evaluator"):
        if len({tuple(run.versions[name]) for run in runs if name in run.versions}) > 1:
            detail = f"The systems have different {name} versions, so their scores may not compare."
            findings.append(Finding(kind="versions", detail=detail))
    for name in VERSIONS:
        if mixed := [run.name for run in runs if len(run.versions.get(name, [])) > 1]:
            detail = f"More than one {name} version is mixed in the results of {listing(mixed)}."
            findings.append(Finding(kind="versions", detail=detail))

    names = {run.name for run in runs}
    graded = [graders(attempts, i) for i, name in enumerate(attempts.systems) if name in names]
    for state in sorted({state for one in graded for state in one.judge_calibration}):
        if not state.startswith("calibrated"):
            detail = f"A model judge graded these results, and its calibration is: {state}."
            findings.append(Finding(kind="grading", detail=detail))
    leaks = [one.leakage for one in graded if one.leakage]
    for kind in sorted({kind for leak in leaks for kind in leak}):
        tasks = sorted({task for leak in leaks for task in leak.get(kind, [])})
        detail = f"Leakage ({kind}) was found in {count(len(tasks), 'task')}: {listing(tasks)}."
        findings.append(Finding(kind="leakage", detail=detail))
    return findings + [Finding(kind="reading", detail=warning) for warning in attempts.warnings]


def _tally(attempts: Attempts, system: int, tag: str) -> dict[str, int]:
    """How many of a system's attempts carry each value of a tag."""
    if tag not in attempts.tags:
        return {}
    column = attempts.rows[tag].array
    used, counts = np.unique(column.codes[system_rows(attempts, system)], return_counts=True)
    values = column.categories[used]
    return {value: int(n) for value, n in zip(values, counts, strict=True) if value}


def _leakage(attempts: Attempts, system: int) -> dict[str, list[str]] | None:
    # Beside graded systems, one that was never checked has the same blank tag as a clean one.
    if "leakage" not in attempts.tags:
        return None
    if not (_tally(attempts, system, "leakage") or _tally(attempts, system, "scored_by")):
        return None
    span = system_rows(attempts, system)
    tags = attempts.rows["leakage"].iloc[span]
    leaky = (tags != "").to_numpy()
    found: dict[str, dict[str, None]] = {}
    for task, kinds in zip(attempts.task_index[span][leaky], tags[leaky], strict=True):
        for kind in kinds.split(","):
            found.setdefault(kind.strip(), {})[attempts.task_labels[task]] = None
    return {kind: list(found[kind]) for kind in sorted(found)}
