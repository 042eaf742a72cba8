"""The one way from sources to attempts."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from suffice.attempts import Attempts
from suffice.attempts.tasks import TwoGroupsError
from suffice.attempts.text import clean
from suffice.errors import InputError
from suffice.models.reading import ALL_BENCHMARKS, ReadOptions
from suffice.readers import adding, remarks
from suffice.readers.benchmarks import choose_benchmarks, name_benchmarks
from suffice.readers.denominators import NamedTasks, fill_in_failures
from suffice.readers.gather import Gatherer, Source
from suffice.readers.joining import Joined
from suffice.readers.naming import name_systems
from suffice.readers.part import Part, Run, Table
from suffice.readers.problems import quoted, some
from suffice.readers.spelling import unify_spellings
from suffice.readers.task_lists import TaskSource, read_task_list, restrict, tasks_of_file
from suffice.readers.walk import TASK_LIST_STEMS, Upload, walk

_ONE_SOURCE = (str, os.PathLike, Upload, pd.DataFrame)
_TRANSCRIPTS = re.compile(r"/evaluation/[^/]+/[^/]+/trajs/|__\w{7}/(agent|artifacts|verifier)/")
"""SWE-bench's and Harbor's folders of what an agent did: large, and not results."""


def read_attempts(
    sources: Source | Iterable[Source],
    *,
    tasks: TaskSource | None = None,
    options: ReadOptions | None = None,
    base: Attempts | None = None,
) -> Attempts:
    """Read files, folders, archives and DataFrames as one set of attempts.

    `tasks` is the benchmark's task list. `base` is a dataset that the attempts will be added to:
    they must be for its benchmark, and take its groups and, where they need one, its task list.
    """
    options = options or ReadOptions()
    declared = None if tasks is None else read_task_list(tasks, options)
    lists_groups = declared is not None and "group" in declared
    if lists_groups:  # The results need no such column, then.
        columns = {role: name for role, name in options.columns.items() if role != "group"}
        options = options.model_copy(update={"columns": columns})
    gathered, task_lists = _gather(_many(sources), options)
    if base is not None:
        task_lists.insert(0, ("the dataset", frozenset(base.tasks["task"])))
    listed = None if declared is None else frozenset(declared["task"])

    noticed = name_benchmarks(gathered.parts, listed=listed is not None or base is not None)
    chosen = choose_benchmarks(gathered.parts, options.benchmark)
    parts = _usable(gathered, chosen)
    if listed is None:
        _check_odd_tasks(parts, task_lists)
    noticed += fill_in_failures(parts, listed, task_lists)
    noticed += name_systems(parts, options.names)
    warnings = remarks.file_warnings(parts, gathered.skipped) + noticed

    joined = Joined(parts)
    rows = joined.rows(options)
    if options.benchmark not in (None, ALL_BENCHMARKS):
        rows = rows[rows["benchmark"].isin(chosen)]
    notes = parts[0].notes if len(parts) == 1 and isinstance(parts[0], Table) else None
    if notes is None:
        rows = unify_spellings(rows, warnings)
    # A client may have matched its results to this base, under options that we don't see.
    if base is not None and not (notes and notes.origin.base_hash == base.content_hash):
        rows = adding.match_benchmarks(rows, parts, base, options.benchmark, declared is not None)
        rows = rows if lists_groups else adding.match_groups(rows, parts, base, warnings)
    if declared is not None:
        rows = restrict(rows, declared, warnings)

    origin = remarks.origin_of(parts, gathered.skipped)
    try:
        attempts = Attempts.of(rows, None, warnings, origin, joined.locate)
    except TwoGroupsError as error:
        raise remarks.two_groups(error, parts) from None
    warnings = [*attempts.warnings, *remarks.content_warnings(attempts, parts)]
    if notes:  # Our own export: what was noticed when its files were read still holds.
        untouched = declared is None and base is None and options == ReadOptions()
        warnings, origin = notes.warnings + ([] if untouched else warnings), notes.origin
    origin.base_hash = None if base is None else base.content_hash
    return replace(attempts, warnings=tuple(dict.fromkeys(map(clean, warnings))), origin=origin)


def _many(sources: Any) -> list[Source]:
    one = isinstance(sources, (*_ONE_SOURCE, bytes, dict)) or not isinstance(sources, Iterable)
    many = [sources] if one else list(sources)
    for source in many:
        if not isinstance(source, _ONE_SOURCE):
            raise InputError(
                f"Results can't be read from a {type(source).__name__}. Give a path or a DataFrame,"
                " or a list of them."
            )
    return many


def _gather(sources: Sequence[Source], options: ReadOptions) -> tuple[Gatherer, list[NamedTasks]]:
    """Every part, and the ids in each file such as tasks.txt."""
    gatherer, task_lists = Gatherer(options), []
    gatherer.add_frames([source for source in sources if isinstance(source, pd.DataFrame)])
    for file in walk((one for one in sources if not isinstance(one, pd.DataFrame)), _TRANSCRIPTS):
        skipped = len(gatherer.skipped)
        gatherer.add(file)
        if len(gatherer.skipped) > skipped and file.path.stem.lower() in TASK_LIST_STEMS:
            with suppress(InputError):
                task_lists.append(
                    (file.name, frozenset(tasks_of_file(file, options)["task"]) - {""})
                )
    gatherer.finish()
    if not gatherer.parts:
        raise remarks.nothing_to_read(gatherer.skipped)
    return gatherer, task_lists


def _usable(gathered: Gatherer, chosen: set[str]) -> list[Part]:
    """The parts for the chosen benchmarks. The others join the skipped files."""
    parts, metrics = [], defaultdict(set)
    for part in gathered.parts:
        if chosen.isdisjoint(part.benchmarks):
            gathered.skip(part.file, f"it is for {quoted(part.benchmarks[0])}.")
        elif part.problem:
            raise InputError(f"{part.file}: {part.problem}")
        else:
            parts.append(part)
            if isinstance(part, Run) and part.metric:
                metrics[part.format, part.benchmark].add(part.metric)
    for (format, _), names in metrics.items():
        if len(names) > 1:
            raise InputError(
                f"The {format} runs have different primary metrics: {some(sorted(names))}. Choose"
                " one that they share with the `metric` option."
            )
    return parts


def _check_odd_tasks(parts: Sequence[Part], task_lists: Sequence[NamedTasks]) -> None:
    for table in (part for part in parts if isinstance(part, Table)):
        if odd := [one for one in table.odd_tasks if not any(one in ids for _, ids in task_lists)]:
            raise InputError(
                f"{table.file} has a column for each task, but {some(odd)} is unlike the"
                " others, and may describe the systems instead. Remove such columns, or say"
                " which are tasks: give a list of them as the `tasks` option."
            )
