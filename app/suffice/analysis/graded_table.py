"""A finished grading as the table of attempts that every other analysis takes."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from suffice.attempts.table import Attempts
from suffice.attempts.text import Text, text_column
from suffice.grading.grader import Grader
from suffice.grading.ledger import FIGURES
from suffice.readers.tables.roles import fold


def graded_table(grader: Grader, warnings: list[str]) -> Attempts:
    ledger, case_set = grader.ledger, grader.subjects.cases
    figures = np.fromiter(ledger.figures, float).reshape(-1, len(FIGURES))
    rows: dict[str, Any] = dict(zip(FIGURES, figures.T, strict=True))
    places, notes = rows.pop("place").astype(int), rows.pop("note").astype(int)
    for name in ("system", "trial", "scored_by", "task_success", "within_budget"):
        rows[name] = _text(map(attrgetter(name), ledger.attempts))
    rows["score"] = np.fromiter(map(attrgetter("score"), ledger.attempts), float)
    rows["hard_violation"] = np.fromiter(map(attrgetter("hard_violation"), ledger.attempts), bool)

    fields = {"benchmark": "benchmark", "task": "id", "group": "group", "split": "split"}
    cases = {name: _text(map(attrgetter(field), case_set.cases)) for name, field in fields.items()}
    leaks = {place: ",".join(sorted(kinds)) for place, kinds in case_set.leak_kinds.items()}
    cases["leakage"] = _text(map(leaks.get, range(len(case_set.cases))))
    rows |= {name: column[places] for name, column in cases.items()}
    versions = {"evaluator_version": grader.version, "data_version": case_set.content_hash[:16]}
    if grader.standing:
        versions["judge_calibration"] = grader.standing.statement
    rows |= {name: _text([text])[np.zeros_like(places)] for name, text in versions.items()}

    # A judge's failure is a missing score. As an error, reports would count it as a 0.
    unjudged = np.array([bool(a.judgement and a.judgement.error) for a in ledger.attempts])
    statuses = _text([*(status for status, _ in ledger.notes), "judge_error"])
    rows["status"] = statuses[np.where(unjudged, -1, notes)]
    rows["error"] = (rows["error"] > 0) & ~unjudged

    case_tags = [{} if case.sensitive else case.columns for case in case_set.cases]
    trace_tags = [tags for _, tags in ledger.notes]
    for owner, tags, numbers in (("case", case_tags, places), ("trace", trace_tags, notes)):
        for tag in dict.fromkeys(tag for own in tags for tag in own):
            taken = fold(tag) in map(fold, [*rows, "date", "judge_calibration", ""])
            rows[f"{owner}_{tag}" if taken else tag] = _text(own.get(tag) for own in tags)[numbers]
    tasks = pd.DataFrame(cases).iloc[list(grader.subjects.rules)]
    return Attempts.of(pd.DataFrame(rows, copy=False), tasks, warnings)


def _text(values: Iterable[str | bool | None]) -> Text:
    return text_column(pa.array(list(values)))
