"""A chat transcript as steps. It reads OpenAI's messages, and the dialects of the harnesses."""

import re
import struct
from typing import Any, Literal

from msgspec import Raw, Struct, field

from suffice.grading.trace import (
    NULL,
    Action,
    Amount,
    Measured,
    Step,
    as_text,
    parse,
    text_of,
    to_json,
)

_CallId = str | int | None
_first_byte = struct.Struct("c").unpack_from
_OTHER_CALL = re.compile(r"(?i)(tool|function)[-_]?(call|use|invocation)|\w+_call").fullmatch


class _Call(Struct, gc=False):
    """A tool call, with each dialect's name for its parts."""

    id: _CallId = None
    name: str | None = None
    arguments: Raw = NULL
    input: Raw = NULL
    args: Raw = NULL
    function: _Call | str | None = None
    custom: _Call | None = None


class _Usage(Struct, gc=False):
    prompt_tokens: Amount | None = None
    completion_tokens: Amount | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None


class Message(Struct, gc=False):
    role: Literal["assistant", "tool", "function", "user", "system", "developer"] | None = None
    content: Raw = NULL
    tool_calls: list[_Call] | None = None
    tool_call_id: Any = None
    id: _CallId = None
    error: Any = None
    function_call: _Call | None = None
    refusal: str | None = None
    cost: Amount | None = None
    usage: _Usage | None = None
    # With no `role`, it is an item of OpenAI's Responses API: a call or its result.
    type: str | None = None
    call_id: _CallId = None
    name: str | None = None
    arguments: Raw = NULL
    input: Raw = NULL
    action: Raw = NULL
    output: Raw = NULL
    # Calls in these would go unseen, and so pass every rule about tools.
    parts: Any = None
    camel_calls: Any = field(default=None, name="toolCalls")


class Transcript:
    """Each message of the agent's, and each call, is a step that the answer to it completes."""

    __slots__ = ("_unanswered", "output", "spent", "steps")

    def __init__(self, messages: list[Message]) -> None:
        self.steps: list[Step] = []
        self.output: str | None = None
        self.spent: list[Measured] = []
        self._unanswered: dict[_CallId, Step] = {}
        self._add(messages)
        if self._awaits_reply():  # That message is the output.
            self.steps.pop()

    def _add(self, messages: list[Message]) -> None:
        """Calls and results are most of a transcript, so they are read in the loop itself."""
        steps, unanswered = self.steps, self._unanswered
        for message in messages:
            role = message.role
            if role == "assistant":
                first = len(steps)
                if message.content != NULL or message.refusal:
                    self._say(message.refusal or parse(message.content))
                for call in message.tool_calls or _other_calls(message):
                    function = call.function
                    if (
                        type(function) is not _Call
                        or function.arguments is NULL
                        or not function.name
                    ):
                        function = _function_of(call)
                    step = Step(Action("tool_call", function.name, function.arguments))
                    steps.append(step)
                    if unanswered.setdefault(call.id, step) is not step:  # A repeated id.
                        unanswered[id(step)] = step
                if message.usage or message.cost is not None:
                    self._spend(message, steps[first] if len(steps) > first else Measured())
            elif (role == "tool" or role == "function") and unanswered:
                named = unanswered.pop(message.tool_call_id or message.id, None)
                step = named or unanswered.pop(next(iter(unanswered)))  # Or else, the oldest.
                if _first_byte(result := message.content) != (b'"',):  # Text stays unparsed.
                    result = _raw(text_of(parse(result)))
                step.raw_observation = result
                if message.error:
                    step.error = (message.error is True and step.observation) or message.error
            elif role == "user" and steps:  # Until then, it is the prompt.
                self._hear(parse(message.content))
            elif role is None:
                self._add(_item_as_messages(message))

    def _say(self, content: Any) -> None:
        if text := text_of(content):
            self.output = text
            self.steps.append(Step(Action("message", None, NULL, text)))
        if type(content) is list:
            self._add(_parts_as_messages(content))

    def _hear(self, content: Any) -> None:
        if type(content) is list:
            self._add(_parts_as_messages(content))
        if text := text_of(content):
            # A reply keeps its place: a yes that came after a call doesn't confirm it.
            if not self._awaits_reply():
                self.steps.append(Step(Action("message")))
            self.steps[-1].raw_observation = _raw(text)

    def _spend(self, message: Message, spent: Measured) -> None:
        usage = message.usage or _Usage()
        spent.cost = message.cost
        spent.input_tokens = usage.prompt_tokens or usage.input_tokens
        spent.output_tokens = usage.completion_tokens or usage.output_tokens
        self.spent.append(spent)

    def _awaits_reply(self) -> bool:
        last = self.steps[-1] if self.steps else None
        return last is not None and last.action.tool is None and last.raw_observation is NULL


def _other_calls(message: Message) -> list[_Call]:
    if message.parts or message.camel_calls:
        raise ValueError("a message has `parts` or `toolCalls`, for `content` or `tool_calls`")
    return [message.function_call] if message.function_call else []


def _function_of(call: _Call) -> _Call:
    """Its name and arguments, wherever its dialect has them. Inspect's `function` is the name."""
    inner = call.function if isinstance(call.function, _Call) else call.custom or call
    if not (name := call.function if isinstance(call.function, str) else inner.name):
        raise ValueError("each tool call in the `messages` needs a name")
    given = (raw for raw in (inner.arguments, inner.input, inner.args) if raw is not NULL)
    return _Call(None, name, next(given, NULL))


def _item_as_messages(item: Message) -> list[Message]:
    kind = item.type or ""
    if kind.endswith("_call"):
        name = item.name or kind.removesuffix("_call")
        call = _Call(item.call_id, name, item.arguments, item.input, item.action)
        return [Message("assistant", tool_calls=[call])]
    if kind.endswith("_call_output"):
        return [Message("tool", item.output, id=item.call_id)]
    if kind != "reasoning":
        raise ValueError("each of the `messages` needs a `role`")
    return []


def _parts_as_messages(parts: list[Any]) -> list[Message]:
    messages = []
    for part in parts:
        kind = str(part.get("type", next(iter(part), ""))) if isinstance(part, dict) else ""
        if kind.endswith("tool_use"):
            arguments = _raw(part.get("arguments", part.get("input")))
            call = _Call(part.get("id"), as_text(part.get("name")), arguments)
            messages.append(Message("assistant", tool_calls=[call]))
        elif kind == "tool_result":
            result, call_id = _raw(part.get("content")), part.get("tool_use_id")
            messages.append(Message("tool", result, id=call_id, error=part.get("is_error")))
        elif _OTHER_CALL(kind):
            raise ValueError(f"a {kind!r} part can't be read; save calls as `tool_calls`")
    return messages


def _raw(value: Any) -> Raw:
    return Raw(to_json(value))
