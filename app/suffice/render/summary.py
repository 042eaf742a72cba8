"""What was read, and what changed between versions, as documents."""

from collections.abc import Callable, Iterator, Sequence

from suffice.models.reading import Origin
from suffice.models.summary import DatasetSummary, SystemChange, SystemSummary, VersionDiff
from suffice.render.document import Block, Caution, Grid, Heading
from suffice.words import count, listing, percent

_SHOWN = 12


def summary_blocks(summary: DatasetSummary) -> Iterator[Block]:
    sizes = [(len(summary.systems), "system"), (summary.tasks, "task")]
    sizes += [(len(summary.groups), "group"), (summary.attempts, "attempt")]
    groups = sorted(summary.groups.items(), key=lambda group: -group[1])
    skipped = summary.origin.skipped[:_SHOWN]
    lists = {
        "Benchmarks": summary.benchmarks,
        "Groups": [f"{name} {size:,}" for name, size in groups],
        "Tags": summary.tags,
    }
    yield Heading(", ".join(count(*size) for size in sizes))
    yield "\n".join(_formats(summary.origin))
    yield _systems(summary.systems)
    yield "\n".join(
        [f"{label}: {listing(names, _SHOWN)}" for label, names in lists.items() if names]
        + [f"Skipped {one.name}: {one.reason}" for one in skipped]
    )
    yield from Caution.about("Warning", summary.warnings)


def diff_blocks(diff: VersionDiff) -> Iterator[Block]:
    if diff.identical:
        yield "The two versions have the same content."
        return
    lists = {
        "Systems added": diff.systems_added,
        "Systems removed": diff.systems_removed,
        "Tasks added": diff.tasks_added,
        "Tasks removed": diff.tasks_removed,
        "Tasks in another group": diff.tasks_regrouped,
    }
    for label, names in lists.items():
        if names:
            yield f"{label} ({len(names):,}): {listing(names, _SHOWN)}"
    if diff.systems_changed:
        headers = ["Changed", "Was", "Now", "Better on", "Worse on", "Newly has", "Now lacks"]
        yield Grid(headers, [_change(one) for one in diff.systems_changed])
    yield f"{count(diff.systems_unchanged, 'system')} unchanged."


def _change(one: SystemChange) -> list[str]:
    tasks = (one.tasks_improved, one.tasks_worsened, one.tasks_gained, one.tasks_lost)
    return [one.name, percent(one.old_score), percent(one.new_score), *(f"{n:,}" for n in tasks)]


def _systems(systems: Sequence[SystemSummary]) -> Grid:
    """Best first. A column that would say nothing is left out."""
    columns: dict[str, Callable[[SystemSummary], str]] = {
        "System": lambda one: one.name,
        "Score": lambda one: percent(one.score),
        "Tasks": lambda one: f"{one.tasks:,}",
        "Missing": lambda one: f"{one.missing:,}" if one.missing else "",
        "Errors": lambda one: f"{one.errors:,}" if one.errors else "",
        "Bounds": _bounds,
        "Trials": lambda one: f"{one.trials:,}" if one.trials > 1 else "",
        "Cost": lambda one: "" if one.cost is None else f"{one.cost:,.2f}",
    }
    ranked = sorted(systems, key=lambda one: -1 if one.score is None else one.score, reverse=True)
    cells = {name: [show(one) for one in ranked] for name, show in columns.items()}
    cells = {name: column for name, column in cells.items() if any(column)}
    return Grid(list(cells), list(zip(*cells.values(), strict=True)))


def _bounds(system: SystemSummary) -> str:
    low, high = system.score_bounds
    return f"{100 * low:.1f}–{100 * high:.1f}%" if low < high else ""


def _formats(origin: Origin) -> Iterator[str]:
    for read in origin.formats:
        score = f", scored by {read.metric}" if read.metric not in (None, "score") else ""
        others = listing(read.other_metrics, _SHOWN)
        others = others and f" (other metrics: {others})"
        yield f"Read {count(read.files, 'file')} as {read.format}{score}{others}"
