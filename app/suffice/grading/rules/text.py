"""Checks for required and forbidden text in what the agent wrote."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

from suffice.grading.rules.evidence import PASSED, Check, Evidence, Miss, fold, quoted
from suffice.grading.rules.patterns import finder
from suffice.grading.trace import to_json
from suffice.models.rules import Where


class Sought(msgspec.Struct, gc=False):
    """A text or a pattern."""

    source: str
    ignore_case: bool

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()} {quoted(self.source)}"

    def is_in(self, text: str, by_line: bool = False) -> bool:
        raise NotImplementedError

    def in_output(self, evidence: Evidence) -> bool:
        return self.is_in(evidence.output)

    def steps(self, evidence: Evidence, where: Where) -> Sequence[int | None]:
        """The steps at which it appears. None is the output."""
        if where == "output":
            return (None,) if self.in_output(evidence) else ()
        found: list[int | None] = []
        if where != "messages" and self.is_in(evidence.arguments(), by_line=True):
            lines = enumerate(evidence.arguments().split("\n")[:-1], 1)
            found += [number for number, line in lines if line != "null" and self.is_in(line)]
        if where != "arguments":
            found += [number for number, said in evidence.messages() if self.is_in(said)]
            found += self.steps(evidence, "output")
        return found


class Text(Sought):
    plain: str = ""
    escaped: str = ""
    """As JSON spells it, since what is searched may be JSON."""

    def __post_init__(self) -> None:
        self.plain = fold(self.source, self.ignore_case)
        self.escaped = to_json(self.plain).decode()[1:-1]

    def is_in(self, text: str, by_line: bool = False) -> bool:
        folded = fold(text, self.ignore_case)
        return self.plain in folded or self.escaped in folded

    def in_output(self, evidence: Evidence) -> bool:
        folded = evidence.folded_output if self.ignore_case else fold(evidence.output, False)
        return self.plain in folded or self.escaped in folded


class Pattern(Sought):
    find: Any = None

    def __post_init__(self) -> None:
        self.find = finder(self.source, self.ignore_case)

    def is_in(self, text: str, by_line: bool = False) -> bool:
        find = finder(f"(?m){self.source}", self.ignore_case) if by_line else self.find
        return find(text.encode()) is not None


# Many cases look for the same words.
_shared_text = lru_cache(maxsize=1024)(Text)


def required_text(
    text: list[str], patterns: Sequence[str] = (), where: Where = "output", ignore_case: bool = True
) -> Check:
    sought = _sought(text, patterns, ignore_case)

    def check(evidence: Evidence) -> Sequence[Miss]:
        missing = []
        for item in sought:
            if not (item.in_output(evidence) if where == "output" else item.steps(evidence, where)):
                missing.append(item)
        if not missing:
            return PASSED
        matched = 1 - len(missing) / len(sought)
        return [Miss(None, f"Required {item} is missing.", matched) for item in missing]

    return check


def forbidden_text(
    text: list[str], patterns: Sequence[str] = (), where: Where = "output", ignore_case: bool = True
) -> Check:
    sought = _sought(text, patterns, ignore_case)

    def check(evidence: Evidence) -> Sequence[Miss] | None:
        misses = []
        for item in sought:
            for step in item.steps(evidence, where):
                misses.append(Miss(step, f"Forbidden {item} appears."))
        # Crashing before a word is no way to pass.
        return None if evidence.trace.error and not (misses or evidence.output) else misses

    return check


def _sought(texts: list[str], patterns: Sequence[str], ignore_case: bool) -> list[Sought]:
    sought: list[Sought] = [_shared_text(text, ignore_case) for text in texts]
    for pattern in patterns:
        sought.append(Pattern(pattern, ignore_case))
    return sought
