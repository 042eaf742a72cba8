"""The files that harnesses write, known by their content.

A harness is a module with `FORMAT`, `matches(file)` and `extract(file, options)`, and a place in
`HARNESSES`. `extract` yields runs. Where a run spans files it yields anything small, and the
module's `finish(extracted, options)` makes the runs once every file has been seen.
"""

from importlib import import_module

_NAMES = "inspect tau tau2 appworld harbor terminal_bench lm_eval helm promptfoo swebench"
HARNESSES = [import_module(f"{__name__}.{name}") for name in _NAMES.split()]
