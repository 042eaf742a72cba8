"""One version of a dataset to the next, and the difference between two."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffice.analysis.board import system_positions
from suffice.analysis.summary import task_scores
from suffice.attempts import Attempts
from suffice.attempts.tasks import stated_groups, task_positions
from suffice.attempts.text import concat_rows
from suffice.core.leaderboard import TIE, Floats
from suffice.models.summary import SystemChange, VersionDiff


def add_systems(base: Attempts, new: Attempts) -> Attempts:
    """`base` with the systems of `new`, whose results replace their own on the same benchmark.

    Read `new` with `base=base`, which checks that it is for the same benchmark.
    """
    replaced = np.zeros(len(base.rows), bool)
    for benchmark, systems in new.rows.groupby("benchmark")["system"].unique().items():
        replaced |= (base.rows["benchmark"] == benchmark) & base.rows["system"].isin(systems)
    # A task without a group gets its stand-in only once all of the tasks are together.
    old, added = (one.tasks.assign(group=stated_groups(one.tasks)) for one in (base, new))
    is_new = task_positions(added, old) < 0
    added = added[is_new | (added["group"] != "")]
    tasks = concat_rows([old[task_positions(old, added) < 0], added])
    joined = Attempts.of(concat_rows([base.rows[~replaced], new.rows]), tasks, origin=new.origin)

    warnings = list(new.warnings)
    if replaced.any():
        names = sorted(base.rows["system"][replaced].unique())
        warnings.append(f"The earlier results of {', '.join(map(repr, names))} were replaced.")
    if is_new.any() and not replaced.all():
        warnings.append(f"{is_new.sum():,} of the tasks are new, so the other systems lack them.")
    if moved := _regrouped(base, joined).sum():
        warnings.append(f"{moved:,} of the tasks are in another group than before.")
    return replace(joined, warnings=tuple(warnings))


def diff_versions(old: Attempts, new: Attempts) -> VersionDiff:
    in_old, in_new = task_positions(new.tasks, old.tasks), task_positions(old.tasks, new.tasks)

    tags = sorted({*old.tags, *new.tags})
    before, after = _fingerprints(old, tags), _fingerprints(new, tags)
    both = [name for name in new.systems if name in before]
    changed = [name for name in both if before[name] != after[name]]
    old_scores = task_scores(old)[system_positions(old.systems, changed)]
    new_scores = task_scores(new)[system_positions(new.systems, changed)]
    return VersionDiff(
        identical=old.content_hash == new.content_hash,
        systems_added=[name for name in new.systems if name not in before],
        systems_removed=[name for name in old.systems if name not in after],
        systems_changed=[
            _change(name, was, now, in_old)
            for name, was, now in zip(changed, old_scores, new_scores, strict=True)
        ],
        systems_unchanged=len(both) - len(changed),
        tasks_added=_labels(new, in_old < 0),
        tasks_removed=_labels(old, in_new < 0),
        tasks_regrouped=_labels(new, _regrouped(old, new)),
    )


def _regrouped(old: Attempts, new: Attempts) -> NDArray[np.bool_]:
    """Which of the new version's tasks were in another group."""
    in_old = task_positions(new.tasks, old.tasks)
    was, now = old.tasks["group"].to_numpy()[in_old], new.tasks["group"].to_numpy()
    return np.asarray((in_old >= 0) & (was != now))


def _fingerprints(attempts: Attempts, tags: list[str]) -> dict[str, int]:
    """A hash of each system's rows. A tag that one version lacks is blank there."""
    columns = [name for name in attempts.rows.columns if name not in tags]
    rows = attempts.rows.reindex(columns=columns + tags, fill_value="")
    hashes = pd.util.hash_pandas_object(rows, index=False).to_numpy()
    starts = np.searchsorted(attempts.system_index, np.arange(len(attempts.systems)))
    return dict(zip(attempts.systems, np.add.reduceat(hashes, starts).tolist(), strict=True))


def _change(name: str, was: Floats, now: Floats, in_old: NDArray[np.intp]) -> SystemChange:
    rise = now - np.where(in_old >= 0, was[in_old], np.nan)
    had, has, common = was[~np.isnan(was)], now[~np.isnan(now)], (~np.isnan(rise)).sum()
    return SystemChange(
        name=name,
        old_score=float(had.mean()) if len(had) else None,
        new_score=float(has.mean()) if len(has) else None,
        tasks_improved=int((rise > TIE).sum()),
        tasks_worsened=int((rise < -TIE).sum()),
        tasks_gained=int(len(has) - common),
        tasks_lost=int(len(had) - common),
    )


def _labels(attempts: Attempts, chosen: NDArray[np.bool_]) -> list[str]:
    return [attempts.task_labels[i] for i in np.flatnonzero(chosen)]
