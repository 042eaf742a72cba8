"""What a set of cases gives away: to another split, or to the agent in its own prompt."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from suffice.models.cases import Case, LeakKind
from suffice.words import listing

_TOKEN = re.compile(r"\w+|\S")


class FoundLeak(NamedTuple):
    kind: LeakKind
    detail: str
    places: list[int]


def find_leaks(cases: Sequence[Case]) -> Iterator[FoundLeak]:
    sharing: dict[tuple[LeakKind, str, str], list[int]] = defaultdict(list)
    answered = []
    for place, case in enumerate(cases):
        prompt = _plain(case.input)
        if case.split:
            for name, value in case.split_keys.items():
                sharing["split_key", name, _plain(value)].append(place)
            sharing["input", "input", prompt].append(place)
        # With no answer given, the required text is one: repeating the prompt would pass.
        answer = [case.reference.answer] if case.reference.answer else case.reference.required
        if answer and _stands_in(prompt, [_plain(part) for part in answer]):
            answered.append(place)

    for (kind, name, value), alike in sharing.items():
        if value and len(splits := {cases[place].split for place in alike}) > 1:
            detail = f"The same {name} is in the splits {listing(sorted(splits))}."
            yield FoundLeak(kind, detail, alike)
    if answered:
        detail = "The reference answer appears in the case's input."
        yield FoundLeak("answer_in_prompt", detail, answered)


def _plain(value: Any) -> str:
    """The words of any JSON value, whatever their case and spacing."""
    if isinstance(value, str):
        return " ".join(value.casefold().split())
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list):
        return " ".join(map(_plain, value))
    return "" if value is None else _plain(str(value))


def _stands_in(prompt: str, parts: list[str]) -> bool:
    # A single letter or digit is the label of a choice, which the prompt has to show.
    if any(len(part) < 2 or part not in prompt for part in parts):
        return False
    return all(_spaced(part) in _spaced(prompt) for part in parts)


def _spaced(text: str) -> str:
    """With a space around every word and sign, so that only whole words match."""
    return f" {' '.join(_TOKEN.findall(text))} "
