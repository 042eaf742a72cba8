"""What the checks share: their view of a trace, and the form of their answer."""

from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from msgspec import Struct, json

from suffice.grading.trace import THOUGHTS, Step, Trace, as_text

_to_json_lines = json.Encoder().encode_lines
# Models write these where people type a plain quote, hyphen or space.
_TYPOGRAPHY = str.maketrans("‘’“”\u2010\u2011\u00a0\u2009\u202f", "''\"\"--   ")


class Evidence(Struct, gc=False):
    """One trace, with what several checks need worked out once."""

    trace: Trace
    output: str
    folded_output: str
    tools: list[str | None]
    """The tool of each step."""
    called: set[str]
    _arguments: str | None = None

    def calls(self, tools: Container[str]) -> list[tuple[int, str, Step]]:
        """The number, tool and step of each call to one of these tools."""
        steps = self.trace.steps
        return [
            (index + 1, tool, steps[index])
            for index, tool in enumerate(self.tools)
            if tool is not None and tool in tools
        ]

    def messages(self) -> Iterator[tuple[int, str]]:
        """What the agent said before its output."""
        for number, step in enumerate(self.trace.steps, 1):
            if step.action.content is not None and step.action.type not in THOUGHTS:
                yield number, as_text(step.action.content)

    def arguments(self) -> str:
        """A line of JSON for each step, so that one search covers them all."""
        if self._arguments is None:
            arguments = [step.action.arguments for step in self.trace.steps]
            self._arguments = _to_json_lines(arguments).decode()
        return self._arguments


def evidence_of(trace: Trace) -> Evidence:
    output, tools = as_text(trace.output), [step.action.tool for step in trace.steps]
    return Evidence(trace, output, fold(output, True), tools, set(filter(None, tools)))


class Miss(NamedTuple):
    step: int | None
    message: str
    matched: float = 0.0


# A check returns its misses, or None if the trace gives it nothing to go on.
type Check = Callable[[Evidence], Sequence[Miss] | None]
PASSED: Sequence[Miss] = ()


def fold(text: str, ignore_case: bool) -> str:
    """Text in the one spelling in which it is compared."""
    if ignore_case:
        text = text.casefold()
    return text if text.isascii() else normalize("NFC", text).translate(_TYPOGRAPHY)


def quoted(text: str, width: int = 80) -> str:
    return repr(text if len(text) <= width else text[: width - 1] + "…")
