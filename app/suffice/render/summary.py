"""What was read, and what changed between versions, for the terminal."""

from collections.abc import Callable, Iterator, Sequence

from rich.console import Group, RenderableType

from suffice.models.reading import Origin
from suffice.models.summary import DatasetSummary, SystemChange, SystemSummary, VersionDiff
from suffice.render.terminal import plain, table
from suffice.words import count, percent

_SHOWN = 12


def render_summary(summary: DatasetSummary) -> RenderableType:
    sizes = [(len(summary.systems), "system"), (summary.tasks, "task")]
    sizes += [(len(summary.groups), "group"), (summary.attempts, "attempt")]
    groups = sorted(summary.groups.items(), key=lambda group: -group[1])
    skipped = summary.origin.skipped[:_SHOWN]
    lists = {
        "Benchmarks": summary.benchmarks,
        "Groups": [f"{name} {size:,}" for name, size in groups],
        "Tags": summary.tags,
    }
    return Group(
        plain(", ".join(count(*size) for size in sizes), "bold"),
        *map(plain, _formats(summary.origin)),
        "",
        _systems(summary.systems),
        "",
        *(plain(f"{label}: {_listed(names)}") for label, names in lists.items() if names),
        *(plain(f"Skipped {one.name}: {one.reason}", "dim") for one in skipped),
        *(plain(f"Warning: {warning}", "yellow") for warning in summary.warnings),
    )


def render_diff(diff: VersionDiff) -> RenderableType:
    if diff.identical:
        return plain("The two versions have the same content.", "bold")
    lists = {
        "Systems added": diff.systems_added,
        "Systems removed": diff.systems_removed,
        "Tasks added": diff.tasks_added,
        "Tasks removed": diff.tasks_removed,
        "Tasks in another group": diff.tasks_regrouped,
    }
    header = ["Changed", "Was", "Now", "Better on", "Worse on", "Newly has", "Now lacks"]
    changes = table(header, map(_change, diff.systems_changed))
    return Group(
        *(
            plain(f"{label} ({len(names):,}): {_listed(names)}")
            for label, names in lists.items()
            if names
        ),
        *([changes] if diff.systems_changed else []),
        plain(f"{count(diff.systems_unchanged, 'system')} unchanged."),
    )


def _change(one: SystemChange) -> list[str]:
    tasks = (one.tasks_improved, one.tasks_worsened, one.tasks_gained, one.tasks_lost)
    return [one.name, percent(one.old_score), percent(one.new_score), *(f"{n:,}" for n in tasks)]


def _systems(systems: Sequence[SystemSummary]) -> RenderableType:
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
    return table(list(cells), zip(*cells.values(), strict=True))


def _bounds(system: SystemSummary) -> str:
    low, high = system.score_bounds
    return f"{100 * low:.1f}–{100 * high:.1f}%" if low < high else ""


def _formats(origin: Origin) -> Iterator[str]:
    for read in origin.formats:
        score = f", scored by {read.metric}" if read.metric not in (None, "score") else ""
        others = f" (other metrics: {_listed(read.other_metrics)})" if read.other_metrics else ""
        yield f"Read {count(read.files, 'file')} as {read.format}{score}{others}"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
