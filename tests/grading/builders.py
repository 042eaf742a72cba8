"""Small cases and traces."""

from pathlib import Path

import suffice

EXAMPLES = Path(__file__).parents[2] / "examples" / "grading"
QUALITY = {"description": "Is it good?", "anchors": {"0": "Bad.", "2": "Good."}}
RUBRIC = {"dimensions": {"quality": QUALITY}}


def call(tool, arguments=None, observation=None, **more):
    action = {"type": "tool_call", "tool": tool, "arguments": arguments or {}}
    return {"action": action, "observation": observation, **more}


def say(content, reply=None):
    return {"action": {"type": "message", "content": content}, "observation": reply}


def case(id="c1", **fields):
    return {"id": id, "input": f"Do {id}.", "reference": {"required": ["done"]}, **fields}


def trace(*steps, **fields):
    return {"system": "s", "task": "c1", "output": "done", "steps": list(steps), **fields}


def chat(*messages):
    return {"system": "s", "task": "c1", "messages": list(messages)}


def agent(content=None, *tools, **fields):
    """A chat message that calls each tool, under its name as the call's id."""
    calls = [{"id": tool, "function": {"name": tool, "arguments": "{}"}} for tool in tools]
    return {"role": "assistant", "content": content, "tool_calls": calls, **fields}


def user(content):
    return {"role": "user", "content": content}


def grade_one(trace, *rules, rule_set=None, **case_fields):
    rule_set = {"rules": list(rules), **(rule_set or {})}
    return suffice.grade([case(**case_fields)], [trace], rules=rule_set).grades[0]


def found(attempt):
    return [(finding.rule, finding.step) for finding in attempt.findings]
