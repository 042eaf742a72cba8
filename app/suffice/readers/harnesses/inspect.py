"""Inspect AI. Epochs are trials, and the score is the headline scorer's."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.archives import open_zip, zip_blocks
from suffice.readers.files import File, check_length, parse_json
from suffice.readers.harnesses import fields
from suffice.readers.harnesses.fields import dig, has
from suffice.readers.part import Row, Run, task_id
from suffice.readers.problems import NotResultsError, quoted
from suffice.readers.tables.roles import fold, rank_of, role_of

FORMAT = "Inspect"
# As a truth or a percentage, no declared scale applies to them.
_GRADES = {"C": True, "I": False, "N": False, "P": "50%"}
_READ_TOKENS = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
_MAX_TAG_LENGTH = 64
_MAX_TAGS = 20


@dataclass
class _Sample:
    row: Row
    scores: dict[str, Any]
    """By scorer, or by "scorer.key" where a scorer gives several values."""
    metadata: dict[str, Any]


def matches(file: File) -> bool:
    return file.kind == "eval" or has(dig(file.json, "eval"), "task", "model")


def extract(file: File, options: ReadOptions) -> Iterator[Run]:
    run = _run(file, options)
    if not run.rows:
        raise NotResultsError(file.name, "this Inspect log has no samples. Log them when you run.")
    if not (run.metric or run.problem or any(row["error"] for row in run.rows)):
        raise NotResultsError(file.name, "this Inspect log has no scores. Run `inspect score`.")
    yield run


def finish(runs: list[Run], options: ReadOptions) -> Iterator[Run | NotResultsError]:
    """A retry keeps its task's id, and its log repeats the samples that were done."""
    latest: dict[tuple[str, str, str], Run] = {}
    for run in sorted(runs, key=lambda run: (run.id, len(run.rows)), reverse=True):
        kept = latest.setdefault((run.id.partition("\t")[0], run.system, run.benchmark), run)
        yield run if kept is run else NotResultsError(run.file, f"{kept.file} is the same run.")


def transcripts(file: File, options: ReadOptions) -> Iterator[tuple[Run, Row, Any]]:
    """Each sample in full, scored or not, with its row and its run. Samples are read one by one."""
    run = _run(file, options)
    rows = {(row["task"], row["trial"]): row for row in run.rows}
    with _open_log(file, whole=True) as (_, samples):
        for sample in samples:
            if row := rows.get((task_id(sample["id"]), sample.get("epoch"))):
                yield run, row, sample


@contextmanager
def _open_log(file: File, whole: bool) -> Generator[tuple[Any, Iterable[Any]]]:
    """The header and the samples. Unless `whole`, an .eval's far smaller summaries will do."""
    if file.kind == "json":
        yield file.json, file.json.get("samples") or []
        return

    def member(name: str) -> Any:
        entry = archive.getinfo(name)
        check_length(place := f"{file.name}, part {quoted(name)}", entry.file_size)
        if not file.is_local:
            file.allowance.spend(entry.file_size, file.name)
        return parse_json(b"".join(zip_blocks(archive, entry, file.name)), place)

    with file.open() as stream, open_zip(stream, file.name) as archive:
        # A sample that was run again is written again, and the later one counts.
        names = dict.fromkeys(archive.namelist())
        header = member("header.json" if "header.json" in names else "_journal/start.json")
        summaries = member("summaries.json") if "summaries.json" in names and not whole else []
        if summaries and "model_usage" in summaries[0]:  # Older summaries lack costs and times.
            yield header, {(one["id"], one["epoch"]): one for one in summaries}.values()
        else:
            yield header, map(member, filter(re.compile(r"samples/.+\.json").fullmatch, names))


def _run(file: File, options: ReadOptions) -> Run:
    with _open_log(file, whole=False) as (header, logged):
        spec = header["eval"]
        samples = [_sample(sample, spec["model"]) for sample in logged]
    scorers = _primary_first(samples, header)
    chosen = fields.choose_metric(scorers, options.metric) if scorers else {}
    tags = _tags(samples, options.columns.get("group", ""))
    for sample in samples:
        value = sample.scores.get(chosen.get("metric", ""))
        sample.row["score"] = _GRADES.get(str(value), str(value) if type(value) is list else value)
        sample.row |= {tag: sample.metadata.get(key) for tag, key in tags.items()}

    plan = header.get("plan") or {}
    solver = [
        [one.get("solver"), fields.settings(one.get("params"))] for one in plan.get("steps", [])
    ]
    generation = fields.settings(plan.get("config"), spec.get("model_generate_config"))
    arguments = fields.settings(spec.get("task_args"), spec.get("model_args"), {"solver": solver})
    return Run(
        format=FORMAT,
        file=file.name,
        path=file.path,
        system=spec["model"],
        setup=generation | arguments,
        benchmark=spec["task"].rpartition("/")[2],
        id=f"{spec['task_id']}\t{spec.get('created')}" if spec.get("task_id") else "",
        rows=[sample.row for sample in samples],
        untried=_untried(spec, samples),
        shared={
            "date": fields.date_of(spec.get("created")),
            "model": spec["model"],
            "data_version": spec.get("task_version"),
            "settings_version": fields.short_hash(generation),
        },
        warnings=list(_warnings(file.name, header, len(samples))),
        **chosen,
    )


def _sample(sample: dict[str, Any], model: str) -> _Sample:
    scores: dict[str, Any] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        if isinstance(value := score["value"], dict):
            scores |= {f"{scorer}.{key}": value[key] for key in value}
        else:
            scores[scorer] = value
    # Other models in a sample are its graders.
    usage = sample.get("model_usage") or {}
    used = [usage[model]] if model in usage else usage.values()
    status = _status(sample)
    row = {
        "task": sample["id"],
        "trial": sample.get("epoch"),
        "status": status,
        "error": status in ("error", "time_limit", "working_limit"),
        "cost": fields.total(one.get("total_cost") for one in used),
        "input_tokens": fields.total(one.get(key) for one in used for key in _READ_TOKENS),
        "output_tokens": fields.total(one.get("output_tokens") for one in used),
        "latency_ms": fields.milliseconds(sample.get("total_time")),
    }
    short = {
        key: value
        for key, value in (sample.get("metadata") or {}).items()
        if isinstance(value, str | int) and len(str(value)) <= _MAX_TAG_LENGTH
    }
    return _Sample(row, scores, short)


def _status(sample: dict[str, Any]) -> str | None:
    """A summary has as text what a whole sample has as an object."""
    if error := sample.get("error"):
        # A sample cut short because the run stopped says nothing about the model.
        return "cancelled" if "CancelledError" in str(dig(error, "message") or error) else "error"
    limit = dig(sample, "limit", "type") or sample.get("limit")
    return f"{limit}_limit" if limit else None


def _untried(spec: dict[str, Any], samples: list[_Sample]) -> list[Row]:
    listed = {str(task) for task in dig(spec, "dataset", "sample_ids") or []}
    tried = {str(sample.row["task"]) for sample in samples}
    # Some other programs that write this format list positions, not ids.
    return [{"task": task} for task in sorted(listed - tried) if tried <= listed]


def _primary_first(samples: list[_Sample], header: Any) -> list[str]:
    """The headline's scorer, or else the first. Of a scorer's several values, likewise."""
    headline = dig(header, "results", "headline") or dig(header, "eval", "headline_metric") or {}
    first = fields.first(dig(header, "results", "scores") or dig(header, "eval", "scorers")) or {}
    scorer = headline.get("scorer") or first.get("scorer") or first.get("name")
    key = headline.get("score") or first.get("name")

    def rank(name: str) -> tuple[bool, bool]:
        return name != f"{scorer}.{key}", not f"{name}.".startswith(f"{scorer}.")

    return sorted(dict.fromkeys(name for sample in samples for name in sample.scores), key=rank)


def _tags(samples: list[_Sample], asked: str) -> dict[str, str]:
    """A column for each metadata key that sorts samples into kinds, as an answer doesn't."""
    keys = list(dict.fromkeys(key for sample in samples for key in sample.metadata))
    groups = sorted((key for key in keys if role_of(key) == "group"), key=rank_of)
    wanted = [key for key in keys if asked and fold(key) == fold(asked)]
    tasks = len({sample.row["task"] for sample in samples})
    sorting = [
        key
        for key in keys[: 10 * _MAX_TAGS]
        if 2 * len({sample.metadata.get(key) for sample in samples}) <= tasks
    ]
    kept = [*wanted, *groups, *sorting][:_MAX_TAGS]
    tags = {key if role_of(key) in (None, "group") else f"metadata.{key}": key for key in kept}
    return tags | ({"group": groups[0]} if groups else {})


def _warnings(name: str, header: Any, samples: int) -> Iterator[str]:
    if header.get("status") != "success":
        yield f"{name}: the run didn't finish (its status is {header.get('status', 'started')!r})."
    elif (stated := dig(header, "results", "completed_samples") or 0) > samples:
        yield f"{name}: its header describes {stated:,} samples, and it holds {samples:,}."
    if (reducers := dig(header, "eval", "config", "epochs_reducer")) and "mean" not in reducers:
        yield f"{name}: its epochs are averaged as trials, where Inspect took {reducers[0]!r}."
