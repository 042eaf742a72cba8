"""A server's datasets and keys as documents."""

from collections.abc import Iterator, Sequence

from suffice.models.access import Key
from suffice.models.stored import Dataset, DatasetVersion
from suffice.render.document import Block, Grid, Heading
from suffice.render.summary import summary_blocks


def dataset_blocks(dataset: Dataset) -> Iterator[Block]:
    yield Heading(f"{dataset.name}, version {dataset.id}", 1)
    yield from summary_blocks(dataset)


def version_blocks(versions: Sequence[DatasetVersion]) -> Iterator[Block]:
    rows = [
        [v.id, v.name, f"{v.created_at:%Y-%m-%d}", f"{v.system_count:,}", f"{v.task_count:,}"]
        for v in versions
    ]
    yield Grid(["Id", "Name", "Stored", "Systems", "Tasks"], rows, text_columns=3)


def key_blocks(keys: Sequence[Key]) -> Iterator[Block]:
    rows = [
        [key.id, key.name, key.role, "revoked" if key.revoked_at else f"{key.created_at:%Y-%m-%d}"]
        for key in keys
    ]
    yield Grid(["Id", "Name", "Role", "Since"], rows, text_columns=4)
