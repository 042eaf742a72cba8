"""Which system each part is, and which trial each of its attempts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from suffice.attempts.text import clean
from suffice.errors import InputError
from suffice.readers.part import Part, Run, grouped
from suffice.readers.problems import option, quoted, some

_PLAIN_VALUE = re.compile(r"[\w .+-]{0,24}")


def name_systems(parts: Sequence[Part], names: Mapping[str, str]) -> list[str]:
    """Give every part its final system, and every run's attempts their trials. Returns warnings."""
    names = {clean(old): clean(new) for old, new in names.items()}
    own = {system for part in parts for system in part.systems}
    places = sorted(names.keys() - own, key=len, reverse=True)
    used, unnamed = set[str](), []
    for part in parts:
        place = next((place for place in places if _lies_in(part, place)), None)
        if place is not None and len(part.systems) == 1:
            used.add(place)
            part.rename({part.systems[0]: names[place]})
        else:
            unnamed.append(part)

    bare = {part: part.system for part in unnamed}
    warnings = _keep_apart([part for part in unnamed if part.system])
    known = {system for part in unnamed for system in part.systems}
    for part in unnamed:
        # A new name for a system that came apart keeps what tells its pieces apart.
        old = bare[part]
        whole = {part.system: names[old] + part.system[len(old) :]} if old in names else {}
        part.rename(whole | names)
    if unknown := names.keys() - used - known - own:
        raise InputError(
            f"names: {some(sorted(unknown))} is not a system, or a file or folder with one system."
            f" The systems are {some(sorted(known | own), 10)}."
        )
    return warnings + _number_trials([part for part in parts if isinstance(part, Run)])


def _lies_in(part: Part, place: str) -> bool:
    steps = "/".join(
        step for step in place.replace("\\", "/").split("/") if step not in ("", ".", "..")
    )
    paths = (part.path, part.path.parent / part.path.stem, part.file)
    return bool(steps) and any(f"/{steps}/" in f"/{path}/" for path in paths)


def _keep_apart(parts: Iterable[Part]) -> list[str]:
    """Parts that share a name and a benchmark, but not their settings, are different systems."""
    warnings = []
    for name, namesakes in grouped(parts, lambda part: part.system).items():
        rivals = grouped(namesakes, lambda part: part.benchmark).values()
        keys = sorted({key for group in rivals if len(group) > 1 for key in _differing(group)})
        if not keys:
            continue
        kinds = list(grouped(namesakes, lambda part: _settings(part, keys)).values())  # noqa: B023
        for kind, label in zip(kinds, _labels([kind[0] for kind in kinds], keys), strict=True):
            for part in kind:
                part.system = f"{name} ({label})"
        warnings.append(
            f"{quoted(name)} names {len(kinds)} runs that differ in {' and '.join(keys[:3])}, so"
            " they are separate systems. To make them trials, give them one name with the `names`"
            " option."
        )
    return warnings


def _differing(parts: Sequence[Part]) -> set[str]:
    keys = {key for part in parts for key in part.setup}
    return {key for key in keys if len({_settings(part, [key]) for part in parts}) > 1}


def _settings(part: Part, keys: Sequence[str]) -> str:
    return repr([part.setup.get(key) for key in keys])


def _labels(parts: Sequence[Part], keys: Sequence[str]) -> list[str]:
    """The settings that differ if they are short, and otherwise where the parts lie."""
    values = [[part.setup.get(key) for key in keys] for part in parts]
    if len(keys) <= 2 and all(_is_plain(value) for row in values for value in row):
        labels = [", ".join(f"{k}={v}" for k, v in zip(keys, row, strict=True)) for row in values]
    else:
        steps = [(*part.path.parent.parts, part.path.stem) for part in parts]
        apart = (step for step in zip(*steps, strict=False) if len(set(step)) == len(parts))
        labels = list(next(apart, [part.file for part in parts]))
    if len(set(labels)) < len(parts):
        return [f"{label} #{number}" for number, label in enumerate(labels, 1)]
    return labels


def _is_plain(value: Any) -> bool:
    return not isinstance(value, PurePosixPath) and bool(_PLAIN_VALUE.fullmatch(str(value)))


def _number_trials(runs: Sequence[Run]) -> list[str]:
    """Number a system's trials through its runs, unless it has one run that numbered them."""
    pooled = Counter[str]()
    for (system, _), own in grouped(runs, lambda run: (run.system, run.benchmark)).items():
        if len(own) == 1 and _needs_no_numbers(own[0]):
            continue
        trials: dict[str, dict[object, int]] = defaultdict(dict)
        for run in sorted(own, key=lambda run: run.id):
            for position, row in enumerate(run.rows):
                trial = position if row.get("trial") is None else str(row["trial"])
                seen = trials[row["task"]]
                row["trial"] = seen.setdefault((run.id, trial), len(seen) + 1)
        if (count := len({run.id for run in own})) > 1:
            pooled[system] = max(pooled[system], count)
    if not pooled:
        return []
    listed = some(f"{system}: {count} runs" for system, count in pooled.items())
    return [
        f"Runs with one name and the same settings are read as trials of one system ({listed}). To"
        f" compare them, name each by its file or folder: set {option('names', {'FILE': 'NAME'})}."
    ]


def _needs_no_numbers(run: Run) -> bool:
    each_once = len({row["task"] for row in run.rows}) == len(run.rows)
    return each_once or all(row.get("trial") is not None for row in run.rows)
