"""The trace format.

These are msgspec structs, which are parsed and checked in one pass, because traces are the one
input that comes by the gigabyte. Arguments and observations are the bulk of a trace, and few are
looked at, so each is parsed only when it is asked for.
"""

import hashlib
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

import msgspec

Amount = Annotated[float, msgspec.Meta(ge=0, le=1e300)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

type Record = dict[str, Any]

MEASURES = ("cost", "latency_ms", "input_tokens", "output_tokens")
THOUGHTS = frozenset({"thought", "think", "thinking", "reasoning", "plan"})
NULL = msgspec.Raw(b"null")

_from_json = msgspec.json.Decoder().decode
to_json = msgspec.json.Encoder().encode
# Equal values give equal bytes, whatever the order of their keys.
canonical_json = msgspec.json.Encoder(order="sorted").encode


class Action(msgspec.Struct, omit_defaults=True, gc=False, forbid_unknown_fields=True):
    """What the agent did. With a `tool` it is a call, and otherwise something said or thought."""

    type: str | None = None
    tool: str | None = None
    raw_arguments: msgspec.Raw = msgspec.field(default=NULL, name="arguments")
    content: Any = None
    id: Any = None
    idempotency_key: str | None = None

    @property
    def arguments(self) -> Any:
        """OpenAI's arguments are JSON inside a string, which is opened too."""
        value = parse(self.raw_arguments)
        return parse_if_json(value) if isinstance(value, str) else value


class Measured(msgspec.Struct, omit_defaults=True, gc=False, kw_only=True):
    latency_ms: Amount | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None
    cost: Amount | None = None
    error: Any = None


class Step(Measured):
    action: Action
    raw_observation: msgspec.Raw = msgspec.field(default=NULL, name="observation")
    permissions_checked: list[str] | None = None
    confirmed: bool | None = None
    """Whether the user approved this call, if the harness knows."""

    @property
    def observation(self) -> Any:
        """The tool's result, or the user's reply to a message."""
        return parse(self.raw_observation)

    @property
    def failure(self) -> Any:
        """Why the call failed, if it did. Many harnesses say so only in the tool's result."""
        saved = str(self.raw_observation, "latin-1")
        if self.error or not ("rror" in saved or "RROR" in saved):
            return self.error
        result = self.observation
        if isinstance(result, str):
            if result.lower().startswith(("error:", "error ")):
                return result
            result = parse_if_json(result)
        if not isinstance(result, dict):
            return False
        if result.get("error") and isinstance(result["error"], str | dict):
            return result
        return any(result.get(flag) is True for flag in ("error", "isError", "is_error"))


class Trace(Measured, kw_only=True):
    """One system's attempt at one case."""

    version: Literal[1] = 1
    system: str | int
    task: str | int
    benchmark: str = ""
    trial: str | int | None = None
    output: Any = None
    steps: list[Step]
    stop_reason: str | None = None
    final_state: Any = None
    """The environment's state, as the harness read it."""
    checks: dict[str, bool | Share] | None = None
    """The results of tests that the harness ran."""
    tools: list[Any] | None = None
    """The definitions of the tools on offer."""
    tags: dict[str, str | int | float | bool | None] | list[str] | None = None
    sensitivity: str | bool | None = None
    metadata: Any = None


# For traces that were read and checked before. Users' files go through `inputs`.
decode_trace = msgspec.json.Decoder(Trace).decode

type Progress = Callable[[float], None]
# Traces can be gone through more than once. Each pass reports the share that it has read.
type TraceStream = Callable[[Progress], Iterable[Trace]]


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else to_json(value).decode()


def text_of(content: Any) -> str:
    """The words of a chat message, which may come in parts."""
    if type(content) is str:
        return content
    if type(content) is list and all(isinstance(p, dict) and "type" in p for p in content):
        return "\n".join(as_text(part["text"]) for part in content if part.get("text"))
    return as_text(content)


def parse(raw: msgspec.Raw) -> Any:
    try:
        return _from_json(raw)
    except ValueError, RecursionError:  # Skipping over a value checks less than parsing it.
        return parse_if_json(str(raw, errors="replace"))


def parse_if_json(text: str) -> Any:
    try:
        return _from_json(text)
    except msgspec.DecodeError, RecursionError:
        return text


def fingerprint(value: Any) -> str:
    return hashlib.sha256(canonical_json(value)).hexdigest()
