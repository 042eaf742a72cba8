"""A finished grading as the table of attempts that every other analysis takes."""

from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from suffice.attempts.table import Attempts
from suffice.grading.grader import Grader
from suffice.grading.ledger import FIGURES
from suffice.readers.tables.roles import fold

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["system", "trial", "scored_by"], "str"),
    **dict.fromkeys(["task_success", "hard_violation", "within_budget"], "boolean"),
    "score": "float64",
}


def graded_table(grader: Grader, warnings: list[str]) -> Attempts:
    ledger, case_set = grader.ledger, grader.subjects.cases
    rows = pd.DataFrame(np.array(ledger.figures, float).reshape(-1, len(FIGURES)), columns=FIGURES)
    places, notes = rows.pop("place").to_numpy(int), rows.pop("note").to_numpy(int)
    for name, dtype in _TYPES.items():
        rows[name] = pd.array(list(map(attrgetter(name), ledger.attempts)), dtype)

    names = map(attrgetter("benchmark", "id", "group", "split"), case_set.cases)
    cases = pd.DataFrame(names, columns=["benchmark", "task", "group", "split"])
    leaks = case_set.leak_kinds
    cases["leakage"] = [",".join(sorted(leaks.get(place, ()))) for place in range(len(cases))]
    cases["evaluator_version"] = grader.version
    cases["data_version"] = case_set.content_hash[:16]
    if grader.standing:
        cases["judge_calibration"] = grader.standing.statement
    rows = rows.join(cases.astype("category").take(places).reset_index(drop=True))

    # A judge's failure is a missing score. As an error, reports would count it as a 0.
    unjudged = np.array([bool(a.judgement and a.judgement.error) for a in ledger.attempts])
    statuses = pd.Categorical([*(status for status, _ in ledger.notes), "judge_error"])
    rows["status"] = statuses[np.where(unjudged, -1, notes)]
    rows["error"] = (rows["error"] > 0) & ~unjudged

    case_tags = [{} if case.sensitive else case.columns for case in case_set.cases]
    trace_tags = [tags for _, tags in ledger.notes]
    for owner, tags, numbers in (("case", case_tags, places), ("trace", trace_tags, notes)):
        for tag, cells in pd.DataFrame(tags, range(len(tags)), dtype="category").items():
            taken = fold(str(tag)) in map(fold, [*rows.columns, "date", "judge_calibration", ""])
            rows[f"{owner}_{tag}" if taken else str(tag)] = cells.array.take(numbers)
    return Attempts.of(rows, cases.iloc[list(grader.subjects.rules)], warnings)
