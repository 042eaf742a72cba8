"""One graded trace as it is shown, and what is left of it for those who may not see it."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from suffice.grading.rules.engine import secret_patterns
from suffice.grading.rules.secrets import mask_secrets
from suffice.grading.trace import MEASURES, Trace
from suffice.models.cases import Case
from suffice.models.grading import GradedAttempt, GradedStep, GradedTrace
from suffice.models.rules import RuleSet

WITHHELD = "Hidden, because the trace is sensitive."


def graded_trace(attempt: GradedAttempt, case: Case, trace: Trace, rules: RuleSet) -> GradedTrace:
    patterns = secret_patterns(rules, case)

    def shown(part: object, *names: str) -> dict[str, Any]:
        return {name: mask_secrets(getattr(part, name), patterns) for name in names}

    findings = defaultdict(list)
    for finding in attempt.findings:
        findings[finding.step].append(finding)
    steps = [
        GradedStep(
            step=number,
            findings=findings[number],
            **shown(step.action, "type", "tool", "arguments", "content"),
            **shown(step, "observation", "error", "permissions_checked", "confirmed"),
            **{name: getattr(step, name) for name in MEASURES},
        )
        for number, step in enumerate(trace.steps, 1)
    ]
    return GradedTrace(
        attempt=attempt,
        case=case.model_copy(update={"input": mask_secrets(case.input, patterns)}),
        steps=steps,
        findings=findings[None],
        **shown(trace, "output", "stop_reason", "error", "final_state"),
        checks=trace.checks,
    )


def withheld(attempt: GradedAttempt) -> GradedAttempt:
    """The attempt without any words that came from a sensitive case or trace."""
    if not attempt.sensitive:
        return attempt
    judgement = attempt.judgement and replace(
        attempt.judgement,
        dimensions=[replace(score, evidence=WITHHELD) for score in attempt.judgement.dimensions],
        error=attempt.judgement.error and attempt.judgement.error.partition(":")[0],
    )
    findings = [replace(finding, message=WITHHELD) for finding in attempt.findings]
    return replace(attempt, findings=findings, judgement=judgement)
