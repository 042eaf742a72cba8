"""What a reading tells its user besides the attempts."""

from collections.abc import Iterator, Sequence

import numpy as np

from suffice.attempts import Attempts
from suffice.attempts.tasks import NO_GROUP, TwoGroupsError
from suffice.errors import InputError
from suffice.models.reading import FormatRead, Origin, SkippedFile
from suffice.readers.part import Part, Table, grouped
from suffice.readers.problems import NotResultsError, option, quoted, some

MAX_LISTED = 100


def nothing_to_read(skipped: Sequence[NotResultsError]) -> InputError:
    if not skipped:
        return InputError("There are no files to read. Give result files, or a folder with some.")
    if len(skipped) == 1:
        return InputError(str(skipped[0]))
    # The longest reasons are the most particular: those of files that nearly were results.
    nearest = sorted(skipped, key=lambda one: -len(one.reason))[:3]
    return InputError(
        f"None of the {len(skipped):,} files holds results. {' '.join(map(str, nearest))}"
    )


def two_groups(error: TwoGroupsError, parts: Sequence[Part]) -> InputError:
    tables = (part for part in parts if isinstance(part, Table))
    column = next((table.group_column for table in tables if table.group_column), None)
    if column is None:
        return error
    return InputError(
        f"{error} If these are two tasks that share an id, read {quoted(column)} as the benchmark:"
        f" set {option('columns', {'benchmark': column})}."
    )


def origin_of(parts: Sequence[Part], skipped: Sequence[NotResultsError]) -> Origin:
    kinds = grouped(parts, lambda part: (part.format, part.metric))
    formats = [
        FormatRead(
            format=format,
            files=len({part.file for part in alike}),
            metric=metric,
            other_metrics=sorted({name for part in alike for name in part.other_metrics}),
        )
        for (format, metric), alike in kinds.items()
    ]
    listed = [SkippedFile(name=one.name, reason=one.reason) for one in skipped[:MAX_LISTED]]
    return Origin(formats=formats, skipped=listed, skipped_count=len(skipped))


def file_warnings(parts: Sequence[Part], skipped: Sequence[NotResultsError]) -> list[str]:
    warnings = list(dict.fromkeys(warning for part in parts for warning in part.warnings))
    if len(warnings) > 10:
        warnings[10:] = [f"There are {len(warnings) - 10:,} more warnings about single files."]
    if skipped:
        names = some((one.name for one in skipped), 3)
        warnings.append(f"Skipped {len(skipped):,} of the files: {names}.")
    return warnings


def content_warnings(attempts: Attempts, parts: Sequence[Part]) -> Iterator[str]:
    missing = np.isnan(attempts.rows["score"].to_numpy()) & ~attempts.rows["error"].to_numpy()
    if missing.all():
        raise InputError(f"No attempt in {some(part.file for part in parts)} has a score.")
    if blank := np.count_nonzero(missing):
        yield f"{blank:,} of the attempts have a blank score. They count as missing, not as 0."
    if ungrouped := int((attempts.tasks["group"] == NO_GROUP).sum()):
        yield f"{ungrouped:,} of the tasks have no group, and are put in {NO_GROUP!r}."
