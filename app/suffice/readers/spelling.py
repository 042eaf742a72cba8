"""Names that were typed in more than one way."""

from collections import defaultdict

import numpy as np
import pandas as pd

from suffice.attempts.text import codes_of, distinct, labels_of, pc, relabel
from suffice.readers.problems import some

# Ids that differ only in case are still different if they ever meet: two systems on one task,
# or two tasks of one system.
_MEET_ON = {"group": None, "status": None, "system": "task", "task": "system"}


def unify_spellings(rows: pd.DataFrame, warnings: list[str]) -> pd.DataFrame:
    """Give names that differ only in letter case, width or a `.0` their commonest spelling."""
    for column in (name for name in _MEET_ON if name in rows):
        if not (sets := _look_alikes(rows, column)):
            continue
        names = np.array(rows[column].cat.categories, object)
        counts = np.bincount(codes_of(rows[column]), minlength=len(names))
        spellings = some(names[np.concatenate(sets)], 6)
        for alike in sets:
            names[alike] = names[alike[counts[alike].argmax()]]
        rows = rows.assign(**{column: relabel(rows[column], names.tolist())})
        warnings.append(f"Spellings of one {column} are read as the same: {spellings}.")
    return rows


def as_groups(tag: pd.Series) -> pd.Series:
    """A tag is kept as it was typed. Only where it groups tasks are its spellings one."""
    return unify_spellings(tag.to_frame("group"), [])["group"]


def _look_alikes(rows: pd.DataFrame, column: str) -> list[list[int]]:
    """Each set of the column's categories that are one name."""
    other = _MEET_ON[column]
    folded = pc.utf8_lower(pc.utf8_normalize(labels_of(rows[column]), form="NFKC"))
    if column == "task":  # One blank makes pandas save a column of whole numbers as floats.
        folded = pc.replace_substring_regex(folded, r"^(\d+)\.0$", r"\1")
    kind, _ = distinct(folded if other else pc.utf8_rtrim(folded, "."))
    alike = np.bincount(kind)[kind] > 1
    if other and alike.any():
        suspects = alike[codes_of(rows[column])] & (rows["system"] != "")
        pairs = rows.loc[suspects, [column, other]].drop_duplicates()
        pairs[column] = kind[codes_of(pairs[column])]
        alike &= ~np.isin(kind, pairs[column][pairs.duplicated()])
    sets = defaultdict(list)
    for position in np.flatnonzero(alike).tolist():
        sets[kind[position]].append(position)
    return list(sets.values())
