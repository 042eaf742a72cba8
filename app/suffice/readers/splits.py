"""What is known of SWE-bench's splits, which share ids and must never be mixed."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from suffice.readers.part import Row

LITE, VERIFIED, FULL = "SWE-bench Lite", "SWE-bench Verified", "SWE-bench Full"
DATASETS = {
    LITE: "SWE-bench/SWE-bench_Lite",
    VERIFIED: "SWE-bench/SWE-bench_Verified",
    FULL: "SWE-bench/SWE-bench",
    "SWE-bench Multimodal": "SWE-bench/SWE-bench_Multimodal",
    "SWE-bench Multilingual": "SWE-bench/SWE-bench_Multilingual",
}
# A whole split is known by its number of tasks, and how many of them are Django's.
_WHOLE = {(300, 114): LITE, (500, 231): VERIFIED, (2294, 850): FULL}
SIZES = {name: tasks for (tasks, _), name in _WHOLE.items()}
_WORDS = {name.split()[1].lower(): name for name in DATASETS} | {"bash-only": VERIFIED}
_NAMED = re.compile(r"swe[ _-]?bench[ _-]?(lite|verified|full|multimodal|multilingual)", re.I)
_ID = re.compile(r"(.+__.+)-\d+")


def whole_split(ids: Collection[str]) -> str | None:
    if len(ids) not in SIZES.values():
        return None
    return _WHOLE.get((len(ids), sum(name.startswith("django__django-") for name in ids)))


def are_instance_ids(ids: Collection[str]) -> bool:
    return all(_ID.fullmatch(name) for name in islice(ids, 20))


def instance_rows(outcomes: Mapping[str, Row]) -> list[Row]:
    return [{"task": task, "group": _repository(task), **row} for task, row in outcomes.items()]


@lru_cache(maxsize=2**15)  # Every system has the same ids.
def _repository(task: str) -> str | None:
    return match[1] if (match := _ID.fullmatch(task)) else None


def split_named(name: str) -> str | None:
    """The split that a benchmark's, file's or folder's name states."""
    match = _NAMED.search(name)
    return _WORDS.get((match[1] if match else name).lower())


def split_of_place(place: PurePosixPath) -> str | None:
    """The split that a submission's own name or its folder's states."""
    if place.parent.parts[-2:] == ("evaluation", "test"):
        return FULL
    return split_named(place.name) or split_named(place.parent.name)
