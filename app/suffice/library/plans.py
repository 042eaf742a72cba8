"""Planning a partial run, and judging one, from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from suffice.analysis.plans import make_plan
from suffice.analysis.verdict import judge_partial_run
from suffice.attempts import Attempts
from suffice.library.reading import Results, read
from suffice.models.plans import PartialVerdict, Plan, PlanConfig, PlanProof, VerdictRequest
from suffice.readers import read_attempts


def plan(source: Results, budget_pct: float, **config: Any) -> Plan:
    """The tasks to run for a budget. The keywords are those of `PlanConfig`."""
    return make_plan(read(source), PlanConfig.parse({"budget_pct": budget_pct, **config}))


def verdict(
    source: Results,
    results: Results | Mapping[str, float] | None = None,
    *,
    plan: Plan | Mapping[str, Any] | str | os.PathLike[str] | None = None,
    system: str | None = None,
    **request: Any,
) -> PartialVerdict:
    """Judge a finished partial run against each baseline.

    `results` is a mapping of tasks to scores, or anything that `read` takes; without it, `system`
    names results that are in `source`. `plan` is the plan that was run, or its JSON file. The
    other keywords are `baselines`, `threshold_pp` and `full_run`.
    """
    attempts, new = read(source), None
    if isinstance(results, Mapping):
        request["results"] = [{"task": task, "score": score} for task, score in results.items()]
    elif results is not None:
        new = results if isinstance(results, Attempts) else read_attempts(results, base=attempts)
    proof = PlanProof.read(Path(plan)) if isinstance(plan, str | os.PathLike) else plan
    request |= {"plan": proof, "system": system}
    return judge_partial_run(attempts, VerdictRequest.parse(request), new)
