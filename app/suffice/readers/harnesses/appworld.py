"""AppWorld: SYSTEM/evaluations/SPLIT.json."""

from collections.abc import Iterator

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses.fields import has
from suffice.readers.part import Run, named_place

FORMAT = "AppWorld"
_SPLITS = ("test_", "dev", "train")


def matches(file: File) -> bool:
    return has(file.json, "aggregate", "individual")


def extract(file: File, options: ReadOptions) -> Iterator[Run]:
    # A file outside that layout is named for its system, and doesn't say its split.
    filed = file.path.parent.name == "evaluations" or file.path.stem.startswith(_SPLITS)
    split = file.path.stem if filed else ""
    place = named_place(file.path.parent / "results.json" if filed else file.path)
    yield Run(
        format=FORMAT,
        file=file.name,
        path=file.path,
        system=place.name,
        setup={"folder": place.parent},
        benchmark=split and f"{FORMAT}/{split}",
        rows=[
            {
                "task": task,
                "score": one["success"],
                "group": f"{split} / difficulty {one.get('difficulty')}".lstrip(" /"),
                "difficulty": one.get("difficulty"),
                "scenario": task.rpartition("_")[0],
            }
            for task, one in file.json["individual"].items()
        ],
    )
