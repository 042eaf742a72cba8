"""Gradings and calibrations as documents."""

from collections.abc import Iterator
from itertools import islice

from suffice.models.calibration import Agreement, Calibration, JudgeUsage
from suffice.models.grading import GradingResult
from suffice.render.document import Block, Caution, Grid, Heading
from suffice.words import BLANK, amount, count, listing, percent

SHOWN_FINDINGS = 10
SHOWN_LEAKS = 5
_OUTCOMES = {"calibrated": "pass", "poor": "fail"}


def grading_blocks(result: GradingResult) -> Iterator[Block]:
    traces, systems = count(result.traces, "trace"), count(len(result.systems), "system")
    yield Heading(f"Graded {traces} of {systems} (evaluator {result.evaluator_version}).", 1)
    rows = [
        [s.name, f"{s.traces:,}", percent(s.score), percent(s.task_success)]
        + [f"{number:,}" for number in (s.hard_violations, s.over_budget, s.unscored)]
        for s in result.systems
    ]
    yield Grid(["System", "Traces", "Score", "Task done", "Hard", "Over budget", "Unscored"], rows)
    if result.judge and result.judge_usage:
        yield f"Judge {result.judge.model}: {result.judge.statement}.\n{_usage(result.judge_usage)}"
    if result.rules:
        yield Heading("Rules broken")
        rows = [[rule.rule, rule.severity, f"{rule.traces:,}"] for rule in result.rules]
        yield Grid(["Rule", "Severity", "Traces"], rows, text_columns=2)
        yield Heading("The gravest findings (--json has them all)")
        rows = list(islice(_findings(result), SHOWN_FINDINGS))
        yield Grid(["System", "Task", "Step", "Finding"], rows, text_columns=4)
    for leak in result.case_set.leakage[:SHOWN_LEAKS]:
        yield f"Leakage: {leak.detail} Cases: {listing(leak.cases, 8)}."
    yield from Caution.about("Warning", result.warnings)


def calibration_blocks(result: Calibration) -> Iterator[Block]:
    outcome, verdicts = _OUTCOMES.get(result.status, "inconclusive"), result.verdicts
    yield Heading(f"Judge {result.model} is {result.statement}.", 1, outcome)
    matrix = zip(verdicts.classes, verdicts.confusion, strict=True)
    rows = [[f"Labels: {name}", *map(str, row)] for name, row in matrix]
    yield Grid(["", *(f"Judge: {name}" for name in verdicts.classes)], rows)
    rows = [_figures(*pair) for pair in [("verdict", verdicts), *result.dimensions.items()]]
    yield Grid(["Agreement on", "Traces", "Accuracy", "Macro-F1", "Kappa", "95% interval"], rows)
    if result.violations:
        rows = [
            [v.name, str(v.labelled), str(v.found), percent(v.recall), str(v.false_alarms)]
            for v in result.violations
        ]
        yield Grid(["Violation", "Labelled", "Found", "Recall", "False alarms"], rows)
    yield "\n".join([*_biases(result), _usage(result.usage)])
    yield from Caution.about("Warning", result.warnings)


def _findings(result: GradingResult) -> Iterator[list[str]]:
    for severity in ("hard", "task", "quality", "resource"):
        for attempt in result.attempts:
            for found in attempt.findings:
                if found.severity == severity:
                    yield [attempt.system, attempt.task, str(found.step or "end"), found.message]


def _biases(result: Calibration) -> Iterator[str]:
    if position := result.position_bias:
        yield (
            f"Position: the same verdict in both orders for {percent(position.consistent)} of "
            f"pairs; the first output won {percent(position.first_preferred)} (fair is 50%)."
        )
    if (length := result.length_bias).correlation is not None:
        yield (
            f"Length: correlation {length.correlation:+.2f} with the score, among equal labels "
            f"(p = {length.p_value:.2g}; fair is 0)."
        )
    if people := result.labellers:
        yield (
            f"Labellers: {people.labellers} agree {percent(people.agreement)} of the time on "
            f"{count(people.traces, 'trace')} (kappa {_number(people.kappa)}); "
            f"{result.disputed:,} evenly split and left out."
        )


def _figures(name: str, agreement: Agreement) -> list[str]:
    interval = agreement.kappa_interval
    return [
        name,
        f"{agreement.traces:,}",
        percent(agreement.accuracy),
        _number(agreement.macro_f1),
        _number(agreement.kappa),
        " to ".join(map(_number, interval)) if interval else BLANK,
    ]


def _usage(usage: JudgeUsage) -> str:
    cost = "" if usage.cost is None else f", costing {amount(usage.cost)}"
    tokens = count(usage.input_tokens + usage.output_tokens, "token")
    return f"{count(usage.requests, 'request')} ({tokens}{cost}), and {usage.cached:,} from cache."


def _number(value: float | None) -> str:
    return BLANK if value is None else f"{value:z.2f}"
