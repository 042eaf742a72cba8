"""Users' patterns, compiled so that no text can make them hang."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

import re2

from suffice.errors import InputError, LimitError
from suffice.grading.rules.evidence import quoted

# RE2 takes time in proportion to the text times the program, so the program is bounded too.
MAX_PROGRAM_SIZE = 5_000
_MOST_REMEMBERED = 1024

# Picks out some of the tools that a trace called.
type ToolFilter = Callable[[set[str]], set[str] | frozenset[str]]


@lru_cache(maxsize=1024)
def finder(pattern: str, ignore_case: bool = False) -> Callable[[str | bytes], Any]:
    """Whether the pattern is in some text. A set of one is quickest: it finds no position."""
    patterns = re2.Set.SearchSet(compile_pattern(pattern, ignore_case).options)
    patterns.Add(pattern)
    patterns.Compile()
    return patterns.Match  # type: ignore[no-any-return]


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str, ignore_case: bool = False) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.case_sensitive = not ignore_case
    try:
        compiled = re2.compile(pattern.encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise InputError(
            f"the pattern {quoted(pattern)} can't be used: {cause[:200]}. Patterns are in RE2 "
            "syntax, which has no look-around or back-references"
        ) from None
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise LimitError(f"the pattern {quoted(pattern)} is too large; split it, or repeat less")
    return compiled


def tools_named(names: Sequence[str]) -> ToolFilter:
    """In a name, `*` stands for any text."""
    globs = [name.replace("[", "[[]").replace("?", "[?]") for name in names if "*" in name]
    if not globs:
        return frozenset(names).intersection
    return tools_passing(lambda tool: tool in names or any(fnmatchcase(tool, g) for g in globs))


def tools_passing(test: Callable[[str], bool]) -> ToolFilter:
    """A few tools are called a great many times, so each is tested once."""
    tested: set[str] = set()
    passed: set[str] = set()

    def pick(called: set[str]) -> set[str]:
        if not called <= tested:
            if len(tested) > _MOST_REMEMBERED:
                tested.clear()
                passed.clear()
            passed.update(filter(test, called - tested))
            tested.update(called)
        return passed & called

    return pick
