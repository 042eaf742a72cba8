"""Which benchmark each part is for, and which of them one analysis takes."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cache

from suffice.errors import InputError
from suffice.models.reading import ALL_BENCHMARKS
from suffice.readers.part import Part, Run, Table
from suffice.readers.problems import option, quoted, some
from suffice.readers.splits import are_instance_ids, split_named, whole_split
from suffice.readers.tables.roles import fold

_TAU_DOMAINS = ("airline", "retail", "telecom")


@dataclass(eq=False)
class _Cluster:
    """Parts that seem to be for one benchmark."""

    name: str
    stated: bool = False
    is_sharded: bool = False
    ids: set[str] = field(default_factory=set)
    systems: set[str] = field(default_factory=set)
    parts: list[Part] = field(default_factory=list)

    def add(self, part: Part) -> None:
        self.ids |= part.task_ids
        self.systems |= set(part.systems)
        self.parts.append(part)
        self.stated |= any(part.benchmarks)


def name_benchmarks(parts: Sequence[Part], listed: bool) -> list[str]:
    """Put each part that names no benchmark with those that have its tasks. Returns warnings.

    `listed` says that a task list stands for one benchmark, however little the parts overlap.
    """
    if len(parts) == 1 or all(any(part.benchmarks) for part in parts):
        return []
    clusters: dict[str, _Cluster] = {}
    loose = []
    split_of = cache(whole_split)  # Most files have the same tasks.
    for part in parts:
        if name := part.benchmarks[0] or split_of(part.task_ids):
            clusters.setdefault(name, _Cluster(name)).add(part)
        else:
            loose.append(part)
    for part in sorted(
        loose, key=lambda part: (part.needs_task_list, -len(part.task_ids), part.file)
    ):
        cluster = _home(part, list(clusters.values()), listed)
        if cluster is None:
            name = part.path.stem if part.path.stem not in clusters else part.file
            cluster = clusters.setdefault(name, _Cluster(name))
        cluster.add(part)
    for cluster in clusters.values():
        for part in cluster.parts:
            if not any(part.benchmarks) and (cluster.stated or len(clusters) > 1):
                part.benchmark = cluster.name
    return [
        "Files with the same systems and different tasks are read as pieces of one benchmark:"
        f" {some(part.file for part in cluster.parts)}."
        for cluster in clusters.values()
        if cluster.is_sharded
    ]


def _home(part: Part, clusters: list[_Cluster], listed: bool) -> _Cluster | None:
    ids = part.task_ids
    shares = [overlap(ids, cluster.ids) for cluster in clusters]
    best = max(shares, default=0)
    # SWE-bench's splits overlap by about a third, and so do Terminal-Bench's versions.
    is_strict = are_instance_ids(ids) or (isinstance(part, Run) and not part.needs_task_list)
    if best > (0.5 if is_strict else 0):
        return clusters[shares.index(best)] if shares.count(best) == 1 else None
    only = clusters[0] if len(clusters) == 1 else None
    if only and (listed or not ids or (part.needs_task_list and not whole_split(only.ids))):
        return only
    for cluster in clusters:
        if all(one.needs_task_list for one in (part, *cluster.parts)):
            return cluster
        alike = part.format == cluster.parts[0].format and not whole_split(cluster.ids)
        if alike and not best and overlap(frozenset(part.systems), cluster.systems) > 0.5:
            cluster.is_sharded = True
            return cluster
    return None


def overlap(these: Set[str], others: Set[str]) -> float:
    """How much of the smaller set is in the larger."""
    return len(these & others) / max(1, min(len(these), len(others)))


def choose_benchmarks(parts: Sequence[Part], asked: str | None) -> set[str]:
    """The names of the benchmarks to keep."""
    suites = {name: suite_of(name, part) for part in parts for name in part.benchmarks}
    chosen = set(suites)
    if asked and asked != ALL_BENCHMARKS:
        if chosen == {""}:
            for part in parts:
                part.benchmark = asked
            return {asked}
        chosen = {name for name in suites if fold(asked) in (fold(name), fold(suites[name]))}
        chosen = chosen or {name for name in suites if is_called(name, asked)}
        if not chosen:
            names = some(sorted(suites), 20)
            raise InputError(f"benchmark: there is no {quoted(asked)}. Choose {names}.")
    splits = {split_named(name) for name in chosen} - {None}
    families = sorted({suites[name] for name in chosen})
    tables = [part for part in parts if isinstance(part, Table)]
    pooled = {name for table in tables if table.pooled for name in table.benchmarks}
    if len(splits) > 1 or (len(families) > 1 and asked != ALL_BENCHMARKS and not chosen <= pooled):
        choices = sorted(chosen) if len(families) == 1 else families
        pool = "" if len(splits) > 1 else f', or to "{ALL_BENCHMARKS}" to pool them'
        raise InputError(
            f"The results are for different benchmarks: {some(choices, 20)}. Choose one: set"
            f" {option('benchmark', choices[0])}{pool}."
        )
    return chosen


def suite_of(name: str, part: Part) -> str:
    if name.lower() in _TAU_DOMAINS:
        return "tau-bench"
    family = re.match(r"(tau2?-bench|AppWorld)/", name)
    return family[1] if family else part.suite or split_named(name) or name


def is_called(name: str, asked: str) -> bool:
    """The last word will do, such as verified or airline."""
    same_split = split_named(name) is not None and split_named(name) == split_named(asked)
    return same_split or fold(asked) in (fold(name), fold(re.split("[/:]", name)[-1]))
