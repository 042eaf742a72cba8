"""tau-bench: a list of episodes, which names neither the model nor the domain."""

import re
from collections.abc import Iterator
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses.fields import dig, first, has
from suffice.readers.part import Row, Run, named_place

FORMAT = "tau-bench"
_DOMAIN = r"[-_. ]?(airline|retail)"
_CLUES = {"airline": r"reservation|flight", "retail": r"order|exchange|#W\d"}
_OWN_NAME = re.compile(
    r"(?P<system>(?:tool-calling|act|react|few-shot)-(?P<model>.+)-[\d.]+)"
    r"_range_.*?_user-(?P<user>.+)_\d{10}"
)


def matches(file: File) -> bool:
    return has(first(file.json), "task_id", "reward", "info", "traj")


def extract(file: File, options: ReadOptions) -> Iterator[Run]:
    episodes = [episode for _, episode in file.records()]
    domain = _domain(file, episodes)
    own = _OWN_NAME.match(file.path.stem)
    bare = re.sub(_DOMAIN, "", file.path.stem, flags=re.IGNORECASE).strip("-_. ") or "results"
    place = named_place(file.path.parent / f"{bare}.json")
    yield Run(
        format=FORMAT,
        file=file.name,
        path=file.path,
        system=own["system"] if own else place.name,
        setup={"user": own["user"]} if own else {"folder": place.parent},
        benchmark=f"{FORMAT}/{domain}" if domain else "",
        rows=[_row(episode) for episode in episodes],
        shared={"group": domain, "model": own and own["model"]},
    )


def transcripts(file: File, options: ReadOptions) -> Iterator[tuple[Run, Row, Any]]:
    for run in extract(file, options):
        for row, (_, episode) in zip(run.rows, file.records(), strict=True):
            yield run, row, episode


def _row(episode: dict[str, Any]) -> Row:
    messages = episode["traj"] or []
    # An exception is recorded as a reward of 0, though nothing was scored.
    crashed = bool(dig(episode, "info", "error")) and not episode["reward"]
    return {
        "task": episode["task_id"],
        "trial": episode.get("trial"),
        "score": None if crashed else episode["reward"],
        "error": crashed,
        "status": "error" if crashed else None,
        "steps": sum(dig(message, "role") == "assistant" for message in messages) or None,
    }


def _domain(file: File, episodes: list[Any]) -> str | None:
    """From the file's name, or else from what its tasks ask for, or else from its folder."""
    if named := re.search(_DOMAIN, file.path.stem, re.IGNORECASE):
        return named[1].lower()
    text = " ".join(str(dig(episode, "info", "task")) for episode in episodes[:200])
    counts = {domain: len(re.findall(clue, text)) for domain, clue in _CLUES.items()}
    fewer, more = sorted(counts, key=counts.__getitem__)
    if counts[more] > 2 * counts[fewer]:
        return more
    folder = re.search(_DOMAIN, file.path.parent.name, re.IGNORECASE)
    return folder[1].lower() if folder else None
