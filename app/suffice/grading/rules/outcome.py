"""Checks on what the agent achieved, and what it spent."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from suffice.grading.rules.evidence import PASSED, Check, Evidence, Miss, quoted
from suffice.grading.trace import Record, Trace, to_json
from suffice.models.rules import ExpectedCall

# A sum of costs can pass an equal budget by rounding alone.
_ROUNDING = 1 + 1e-9
# Inside these, == would take true for 1.
_NESTED = {dict, list}


def expected_calls(calls: list[ExpectedCall | str], ordered: bool = False) -> Check:
    wanted = [(c, {}) if isinstance(c, str) else (c.tool, c.arguments) for c in calls]
    match = _match_in_order if ordered else _match_freely

    def check(evidence: Evidence) -> Sequence[Miss]:
        if len(wanted) == 1 and _fitting_steps(wanted[0], evidence):
            return PASSED
        matches = match([_fitting_steps(call, evidence) for call in wanted])
        if len(matches) == len(wanted):
            return PASSED
        misses = []
        for place in sorted(set(range(len(wanted))) - set(matches.values())):
            number, why = _nearest_call(*wanted[place], evidence, matches)
            message = (
                f"The expected call to {quoted(wanted[place][0])} {why}: "
                f"{len(matches)} of {len(wanted)} expected calls matched."
            )
            misses.append(Miss(number, message, len(matches) / len(wanted)))
        return misses

    return check


def final_state(state: Record) -> Check:
    def check(evidence: Evidence) -> Sequence[Miss]:
        if (reached := evidence.trace.final_state) is None:
            return [Miss(None, "The trace has no final_state to compare with the expected one.")]
        if not (wrong := differences(state, reached)):
            return PASSED
        matched = 1 - len(wrong) / len(differences(state, None))
        return [
            Miss(None, f"In the final state, {quoted(path)} should be {_short(value)}.", matched)
            for path, value in wrong
        ]

    return check


def executed_checks(required: list[str]) -> Check:
    absent = dict.fromkeys(required, 0.0)

    def check(evidence: Evidence) -> Sequence[Miss] | None:
        if not (evidence.trace.checks or absent):
            return None
        ran = evidence.trace.checks or {}
        results = absent | ran
        matched = sum(results.values()) / len(results)
        why = dict.fromkeys(absent, "was not run") | dict.fromkeys(ran, "failed")
        failed = [name for name, result in results.items() if result < 1 - 1e-6]
        return [Miss(None, f"The check {quoted(name)} {why[name]}.", matched) for name in failed]

    return check


def budget(max_steps: int | None, max_cost: float | None, max_latency_ms: float | None) -> Check:
    limits = {"cost": max_cost, "latency_ms": max_latency_ms}
    measured = [(measure, limit) for measure, limit in limits.items() if limit is not None]

    def check(evidence: Evidence) -> Sequence[Miss] | None:
        trace, misses, unmeasured = evidence.trace, [], False
        if max_steps is not None and len(trace.steps) > max_steps:
            message = f"{len(trace.steps)} steps is over the budget of {max_steps}."
            misses.append(Miss(max_steps + 1, message))
        for measure, limit in measured:
            spent = getattr(trace, measure)
            if spent is None:
                unmeasured = True
            elif spent > limit * _ROUNDING:
                message = f"A {measure} of {spent:.10g} is over the budget of {limit:.10g}."
                misses.append(Miss(_step_past(trace, measure, limit), message))
        return None if unmeasured and not misses else misses

    return check


def differences(expected: Any, actual: Any, path: str = "") -> list[tuple[str, Any]]:
    """The path and expected value of each thing that `actual` lacks. It may have more keys."""
    if isinstance(expected, dict) and (expected or not path):
        found, fields = [], actual if type(actual) is dict else {}
        for key, value in expected.items():
            given = fields.get(key, ...)
            if type(value) is not type(given) or type(value) in _NESTED or value != given:
                found += differences(value, given, f"{path}.{key}" if path else key)
        return found
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        same = not any(differences(*pair, path) for pair in zip(expected, actual, strict=True))
    elif {type(expected), type(actual)} in ({float}, {int, float}):
        same = _significant(expected) == _significant(actual)
    else:
        same = expected == actual and isinstance(expected, bool) == isinstance(actual, bool)
    return [] if same else [(path, expected)]


def _significant(number: float) -> Any:
    """Without the noise of arithmetic, so that 0.1 + 0.2 is 0.3. Long ids keep every digit."""
    return float(f"{number:.12g}") if abs(number) < 1e9 else number


def _short(value: Any) -> str:
    return to_json(value).decode()[:80]


def _fitting_steps(call: tuple[str, Record], evidence: Evidence) -> list[int]:
    (tool, arguments), fits, index = call, [], -1
    for _ in range(evidence.tools.count(tool)):
        index = evidence.tools.index(tool, index + 1)
        step = evidence.trace.steps[index]
        if not differences(arguments, step.action.arguments) and not step.failure:
            fits.append(index)
    return fits


def _match_freely(fitting: list[list[int]]) -> dict[int, int]:
    """The most pairs of a step and an expected call, each used once, by augmenting paths."""
    matches: dict[int, int] = {}
    for place in range(len(fitting)):
        _assign(place, fitting, matches, set())
    return matches


def _assign(place: int, fitting: list[list[int]], matches: dict[int, int], tried: set[int]) -> bool:
    """Give this expected call a step, moving other calls to other steps if need be."""
    for index in fitting[place]:
        if index not in tried:
            tried.add(index)
            if index not in matches or _assign(matches[index], fitting, matches, tried):
                matches[index] = place
                return True
    return False


def _match_in_order(fitting: list[list[int]]) -> dict[int, int]:
    """The longest run of pairs that rises in both steps and expected calls."""
    # For each length, the run that ends at the earliest step.
    runs: list[list[tuple[int, int]]] = [[]]
    for place, indices in enumerate(fitting):
        for run in runs[::-1]:
            after = run[-1][0] if run else -1
            index = next((index for index in indices if index > after), None)
            if index is None:
                continue
            if len(run) + 1 == len(runs):
                runs.append([*run, (index, place)])
            elif index < runs[len(run) + 1][-1][0]:
                runs[len(run) + 1] = [*run, (index, place)]
    return dict(runs[-1])


def _nearest_call(
    tool: str, arguments: Record, evidence: Evidence, matches: dict[int, int]
) -> tuple[int | None, str]:
    for number, _, step in evidence.calls({tool}):
        if number - 1 not in matches:
            if wrong := differences(arguments, step.action.arguments):
                return number, f"has another {quoted(wrong[0][0])}"
            return number, "failed" if step.failure else "is out of order"
    return None, "was not made"


def _step_past(trace: Trace, measure: str, limit: float) -> int | None:
    spent = accumulate(getattr(step, measure) or 0 for step in trace.steps)
    return next((number for number, sum_ in enumerate(spent, 1) if sum_ > limit * _ROUNDING), None)
