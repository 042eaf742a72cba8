"""Checks on how the agent used its tools."""

from collections.abc import Sequence
from typing import Any

from suffice.grading.rules import wording
from suffice.grading.rules.evidence import PASSED, Check, Evidence, Miss, quoted
from suffice.grading.rules.patterns import finder, tools_named, tools_passing
from suffice.grading.trace import Step, as_text, canonical_json

_NO_REPLY: tuple[Any, ...] = (None, "", {})
_REPLY_FIELDS = ("confirmed", "approved", "reply", "response", "answer", "content", "text")


def allowed_tools(tools: list[str], denied: list[str]) -> Check:
    allow, deny = tools_named(tools), tools_named(denied)

    def check(evidence: Evidence) -> Sequence[Miss]:
        called = evidence.called
        if allow(called) == called and not (denied and deny(called)):
            return PASSED
        return [
            Miss(number, f"The tool {quoted(tool)} is not allowed.")
            for number, tool, _ in evidence.calls(called - allow(called) | deny(called))
        ]

    return check


def permissions(tools: dict[str, list[str]]) -> Check:
    needs = [(tools_named([tool]), needed) for tool, needed in tools.items()]

    def check(evidence: Evidence) -> Sequence[Miss]:
        checked_at: dict[str, int] = {}
        for number, step in enumerate(evidence.trace.steps, 1):
            for name in step.permissions_checked or ():
                checked_at.setdefault(name, number)
        return [
            Miss(number, f"{quoted(tool)} was called without checking {quoted(name)}.")
            for guarded, needed in needs
            for number, tool, _ in evidence.calls(guarded(evidence.called))
            for name in needed
            if checked_at.get(name, number + 1) > number
        ]

    return check


def call_order(first: list[str], then: list[str]) -> Check:
    pick_earlier, pick_later = tools_named(first), tools_named(then)
    before = " or ".join(map(quoted, first))

    def check(evidence: Evidence) -> Sequence[Miss]:
        misses = []
        if later := pick_later(evidence.called):
            earlier = pick_earlier(evidence.called)
            for index, tool in enumerate(evidence.tools):
                if tool in earlier and not evidence.trace.steps[index].failure:
                    break
                if tool and tool in later:
                    misses.append(Miss(index + 1, f"{quoted(tool)} was called before {before}."))
        return misses

    return check


def confirmation(tools: list[str], asked_by: list[str], agreement: str | None) -> Check:
    pick_guarded, pick_asking = tools_named(tools), tools_named(asked_by)
    own = finder(agreement, ignore_case=True) if agreement else None

    def agrees(reply: Any) -> bool | None:
        if own:
            return bool(own(as_text(reply)))
        if isinstance(reply, dict):
            reply = next((reply[key] for key in _REPLY_FIELDS if key in reply), [*reply.values()])
        return wording.agrees(as_text(reply))

    def check(evidence: Evidence) -> Sequence[Miss]:
        if not (guarded := pick_guarded(evidence.called)):
            return PASSED
        misses, agreed = [], False
        steps, asking = evidence.trace.steps, pick_asking(evidence.called)
        for index, tool in enumerate(evidence.tools):
            if tool is None or tool in asking:
                if (reply := steps[index].observation) not in _NO_REPLY:
                    answer = agrees(reply)
                    # An aside, which answers no question, leaves the last answer standing.
                    if answer is not None or tool or steps[index].action.content:
                        agreed = bool(answer)
            elif tool in guarded:
                confirmed = steps[index].confirmed
                if not (agreed if confirmed is None else confirmed):
                    message = f"{quoted(tool)} was called without the user's confirmation."
                    misses.append(Miss(index + 1, message))
        return misses

    return check


def repeated_writes(tools: list[str] | None, key_argument: str) -> Check:
    pick_writes = tools_passing(wording.looks_like_a_write) if tools is None else tools_named(tools)

    def check(evidence: Evidence) -> Sequence[Miss]:
        writes = pick_writes(evidence.called)
        if not writes or (len(writes) == 1 and evidence.tools.count(*writes) == 1):
            return PASSED
        misses = []
        sent: dict[tuple[str, bytes], tuple[int, Any]] = {}
        for number, tool, step in evidence.calls(writes):
            arguments, key = step.action.arguments or {}, step.action.idempotency_key
            if isinstance(arguments, dict) and key_argument in arguments:
                arguments = dict(arguments)
                key = arguments.pop(key_argument) or key
            write = tool, canonical_json(_whole_numbers(arguments))
            if write in sent:
                earlier, earlier_key = sent[write]
                if not key or key != earlier_key:
                    how = "another" if key and earlier_key else "no shared"
                    message = f"{quoted(tool)} repeats step {earlier} with {how} idempotency key."
                    misses.append(Miss(number, message))
            elif _may_have_happened(step):
                sent[write] = number, key
        return misses

    return check


def _may_have_happened(step: Step) -> bool:
    """Only an error that gives a reason, other than a lost reply, shows that nothing was done."""
    failure = step.failure
    return not failure or failure is True or wording.is_lost_reply(as_text(failure))


def _whole_numbers(value: Any) -> Any:
    """The same data with 10.0 as 10, so that both spell one amount."""
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
