"""The tasks that a list of solved ones is out of."""

from collections.abc import Sequence

from suffice.attempts.table import check_size
from suffice.errors import InputError
from suffice.readers import splits
from suffice.readers.part import Part, Run
from suffice.readers.problems import some
from suffice.readers.splits import instance_rows, split_named, whole_split

Tasks = frozenset[str]
type NamedTasks = tuple[str, Tasks]
"""Task ids, and where they come from."""


def fill_in_failures(
    parts: Sequence[Part], listed: Tasks | None, known: Sequence[NamedTasks]
) -> list[str]:
    """Add a failure for each task that a run of solved ids leaves out. Returns warnings.

    The tasks are those that the user `listed`, or else those of the first source that has the
    run's own: one of the `known` lists, or the files that name every task.
    """
    runs = [part for part in parts if isinstance(part, Run) and part.needs_task_list]
    benchmarks = {run.benchmark for run in runs}
    sources = {name: [*known, *_sources(parts, name)] for name in benchmarks}
    warnings = []
    for run in runs:
        if listed is None:
            source, tasks = _first_fitting(run, sources[run.benchmark])
            warnings.append(f"Lists of solved tasks are out of the {len(tasks):,} in {source}.")
            if unknown := sorted(run.task_ids - tasks):
                run.rows = [row for row in run.rows if row["task"] in tasks]
                run.warnings.append(f"{run.file}: unknown task ids are left out: {some(unknown)}.")
        else:
            tasks = listed
            _check_split(run, tasks)
        check_size(len(runs) * len(tasks))
        failed = {"score": 0, "status": "unlisted"}
        run.rows += instance_rows(dict.fromkeys(sorted(tasks - run.task_ids), failed))
    return warnings


def _sources(parts: Sequence[Part], benchmark: str) -> list[NamedTasks]:
    own = [part for part in parts if part.benchmarks == [benchmark]]
    complete = [part for part in own if not part.needs_task_list]
    sources = []
    if complete:
        largest = max(complete, key=lambda part: len(part.task_ids))
        if whole_split(largest.task_ids):
            sources.append((largest.file, largest.task_ids))
        else:
            name = largest.file if len(complete) == 1 else "the other files"
            sources.append((name, frozenset().union(*(part.task_ids for part in complete))))
    named = frozenset().union(*(part.task_ids for part in own))
    if split := whole_split(named):
        sources.append((f"{split}, all of which the files name", named))
    return sources


def _first_fitting(run: Run, sources: Sequence[NamedTasks]) -> tuple[str, Tasks]:
    split = split_named(run.benchmark)
    for source, tasks in sources:
        whole = whole_split(tasks)
        if split in splits.SIZES and whole != split:
            continue
        # A few stray ids can't hide that a whole split is the right one.
        if len(run.task_ids - tasks) <= (len(run.task_ids) // 20 if whole else 0):
            return source, tasks
    dataset, example = splits.DATASETS[split or splits.VERIFIED], split or f"{splits.VERIFIED}, say"
    raise InputError(
        f"{run.file} lists solved tasks, but not all of the benchmark's, so no score can be worked"
        " out. Give a file that lists them all as the `tasks` option. For"
        f' {example}, this makes it: python -c "from datasets import load_dataset;'
        f" print(*load_dataset('{dataset}', split='test')['instance_id'], sep='\\n')\" > tasks.txt"
    )


def _check_split(run: Run, tasks: Tasks) -> None:
    """Tasks of another split were never tried, so they can't be taken as failures."""
    listed, split = whole_split(tasks), split_named(run.benchmark)
    mostly_outside = 2 * len(run.task_ids - tasks) > len(run.task_ids) and not tasks <= run.task_ids
    if listed and split not in (listed, splits.FULL) and (split or mostly_outside):
        raise InputError(
            f"The task list is {listed}'s, and {run.file} is for {split or 'another split'}."
            " Give the list of the split that was run."
        )
