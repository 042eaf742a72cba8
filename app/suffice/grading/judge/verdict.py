"""Reading the judge's replies. One that doesn't answer the rubric is an error, never a score."""

from typing import NamedTuple

import msgspec

from suffice.grading.judge.prompt import SCORE_OF_FIRST
from suffice.grading.judge.settings import PREFIX
from suffice.grading.rules.schema import unfenced
from suffice.models.grading import DimensionScore, Finding
from suffice.models.rubric import Rubric

MAX_EVIDENCE = 1000
_UNUSABLE = {
    "length": ("cut_off", f"the reply hit its token limit; raise max_tokens in {PREFIX}REQUEST"),
    "refusal": ("refused", "the model declined to grade this"),
    "content_filter": ("refused", "the provider's filter blocked the reply"),
    "unreadable": ("malformed", "the response is not a chat completion"),
}


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0

    def plus(self, other: Tokens, times: int = 1) -> Tokens:
        return Tokens(self.input + times * other.input, self.output + times * other.output)


class Completion(msgspec.Struct):
    """A reply that was paid for, whether or not it is of use."""

    text: str
    finish_reason: str
    tokens: Tokens


class JudgeError(Exception):
    """Why one trace has no verdict.

    What a server `said` may quote the trace, so it is kept out of the summary that all can read.
    """

    def __init__(self, cause: str, detail: str, said: str = "") -> None:
        self.cause, self.summary = cause, f"{cause}: {detail}"
        super().__init__(f"{self.summary} {said}".strip())


class Violation(msgspec.Struct):
    name: str
    evidence: str
    step: int | None = None


class Verdict(msgspec.Struct):
    score: float
    dimensions: list[DimensionScore]
    violations: list[Violation]
    orders: tuple[float, float] | None = None
    """In pairwise mode, the trace's score when it was shown first, and when second."""

    def findings(self) -> list[Finding]:
        return [Finding(f"judge:{v.name}", "task", v.step, v.evidence) for v in self.violations]


class _Answer(msgspec.Struct):
    evidence: str
    level: int | None = None
    winner: str | None = None


class _Reply(msgspec.Struct):
    dimensions: dict[str, _Answer]
    violations: list[Violation] | None = None


def read_reply(completion: Completion, rubric: Rubric, steps: int) -> Verdict:
    """The verdict on the one trace or, in pairwise mode, on the one that was shown first."""
    if completion.finish_reason in _UNUSABLE:
        raise JudgeError(*_UNUSABLE[completion.finish_reason])
    text = completion.text
    # Some servers leave a model's reasoning in front of its answer.
    if not text.lstrip().startswith(("{", "`")):
        text = text.partition("</think>")[2] or text
    try:
        reply = msgspec.json.decode(unfenced(text), type=_Reply)
    except (msgspec.DecodeError, RecursionError) as error:
        raise JudgeError("malformed", f"the reply is not the JSON asked for ({error})") from None

    scores = []
    for name, dimension in rubric.dimensions.items():
        answer = reply.dimensions.get(name, _Answer(""))
        level = answer.level
        if rubric.mode == "pairwise" and answer.winner in SCORE_OF_FIRST:
            score, level = SCORE_OF_FIRST[answer.winner], None
        elif rubric.mode != "pairwise" and level is not None and level in dimension.levels:
            score = dimension.share(level)
        else:
            raise JudgeError("malformed", f"the reply has no valid verdict on {name}")
        scores.append(DimensionScore(name, score, level, answer.evidence[:MAX_EVIDENCE]))

    violations = reply.violations if rubric.violations else []
    if violations is None or any(found.name not in rubric.violations for found in violations):
        raise JudgeError("malformed", "the reply doesn't list violations of the rubric's kinds")
    for found in violations:
        found.step = found.step if found.step in range(1, steps + 1) else None
        found.evidence = found.evidence[:MAX_EVIDENCE]
    return Verdict(0.0 if violations else _mean(scores, rubric), scores, violations)


def both_orders(as_first: Verdict, as_second: Verdict, rubric: Rubric) -> Verdict:
    """Average the two orders, so that a judge which always picks one position gives a tie."""
    scores = [
        DimensionScore(
            one.name,
            (one.score + 1 - other.score) / 2,
            None,
            f"Shown first: {one.evidence}\nShown second: {other.evidence}",
        )
        for one, other in zip(as_first.dimensions, as_second.dimensions, strict=True)
    ]
    return Verdict(_mean(scores, rubric), scores, [], (as_first.score, 1 - as_second.score))


def _mean(scores: list[DimensionScore], rubric: Rubric) -> float:
    return rubric.weighted_mean({score.name: score.score for score in scores})
