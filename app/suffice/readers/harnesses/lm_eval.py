"""lm-evaluation-harness: samples_TASK_STAMP.jsonl, with the model in results_STAMP.json."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses import fields
from suffice.readers.harnesses.fields import Piece, dig, first, has
from suffice.readers.part import Run, grouped
from suffice.readers.problems import NotResultsError

FORMAT = "lm-evaluation-harness"
_STAMP = re.compile(r"_(?=\d{4}-\d\d-\d\dT)")
_NOT_METRICS = {"doc_id", "target", "doc", "filter", "metrics"}
_PROMPTING = ("system_instruction_sha", "chat_template_sha", "fewshot_as_multiturn")
_NO_SAMPLES = "it has only totals. Run lm_eval with --log_samples, and give those files too."

type Scores = dict[str, dict[Any, Any]]
"""For each "metric,filter", each document's value."""


def matches(file: File) -> bool:
    is_results = has(file.json, "results", "configs", "versions")
    return is_results or has(first(file.json), "doc_id", "filtered_resps")


def extract(file: File, options: ReadOptions) -> Iterator[Piece]:
    if has(file.json, "results", "configs"):
        yield Piece(file.name, file.path, file.json, {})
    elif scores := _scores(file):
        yield Piece(file.name, file.path, {}, scores)
    else:
        raise NotResultsError(file.name, "its metrics are the whole corpus's, not a document's.")


def finish(pieces: list[Piece], options: ReadOptions) -> Iterator[Run | NotResultsError]:
    """Samples and results are paired by their time stamp, and if need be by their folder."""
    unused = {piece.file: piece for piece in pieces if piece.about}
    by_stamp = grouped(unused.values(), lambda piece: _task_and_stamp(piece)[1])
    for piece in (piece for piece in pieces if piece.results):
        paired = by_stamp[_task_and_stamp(piece)[1]]
        paired = [one for one in paired if one.path.parent == piece.path.parent] or paired
        header = paired[0] if len(paired) == 1 else piece
        unused.pop(header.file, None)
        yield _run(piece, header.about, options)
    yield from (NotResultsError(file, _NO_SAMPLES) for file in unused)


def _task_and_stamp(piece: Piece) -> list[str]:
    return [*_STAMP.split(piece.path.stem.removeprefix("samples_")), ""][:2]


def _scores(file: File) -> Scores:
    scores: Scores = defaultdict(dict)
    seen = Counter[Any]()
    for _, record in file.records():
        document = record["doc_id"]
        seen[document] += 1
        # Older versions name neither the filter nor the metrics.
        filter = record.get("filter", f"filter {seen[document]}")
        for metric in record.get("metrics") or [key for key in record if key not in _NOT_METRICS]:
            if isinstance(record[metric], int | float):
                scores[f"{metric},{filter}"][document] = record[metric]
    return scores


def _run(piece: Piece, results: dict[str, Any], options: ReadOptions) -> Run:
    (task, stamp), folder = _task_and_stamp(piece), piece.path.parent
    chosen = fields.choose_metric(_primary_first(piece.results, task, results), options.metric)
    scores = piece.results.get(chosen["metric"]) or dict.fromkeys(first([*piece.results.values()]))
    model = results.get("model_name") or dig(results, "config", "model")
    warnings = []
    if not results:
        warnings.append(f"{piece.file}: with no results_*.json, its folder names the system.")
    elif (stated := dig(results, "n-samples", task, "effective") or 0) > len(scores):
        warnings.append(f"{piece.file}: its run had {stated:,} documents; it has {len(scores):,}.")
    return Run(
        format=FORMAT,
        file=piece.file,
        path=piece.path,
        system=model or folder.name or stamp or task,
        setup=_setup(results) if results else {"run": stamp[:19], "folder": folder},
        benchmark=task,
        suite=_suite(task, results),
        id=stamp and f"{stamp} {folder}",
        rows=[{"task": document, "score": score} for document, score in scores.items()],
        shared={
            "group": task,
            "date": fields.day(stamp),
            "model": model,
            "data_version": dig(results, "versions", task),
            "evaluator_version": results.get("lm_eval_version"),
        },
        warnings=warnings,
        **chosen,
    )


def _primary_first(scores: Scores, task: str, results: dict[str, Any]) -> list[str]:
    """The task's first metric under its first filter."""
    metric = dig(first(dig(results, "configs", task, "metric_list")), "metric")
    filter = dig(first(dig(results, "configs", task, "filter_list")), "name")

    def rank(name: str) -> tuple[bool, bool]:
        return not name.startswith(f"{metric},"), not name.endswith(f",{filter}")

    return sorted(scores, key=rank)


def _setup(results: dict[str, Any]) -> dict[str, Any]:
    config = results.get("config") or {}
    given = config.get("model_args") or {}
    shots = max((count or 0 for count in (results.get("n-shot") or {}).values()), default=0)
    return fields.settings(
        fields.arguments(given) if isinstance(given, str) else given,
        {key: results.get(key) for key in _PROMPTING},
        {"gen_kwargs": config.get("gen_kwargs"), "shots": shots},
    )


def _suite(task: str, results: dict[str, Any]) -> str:
    """The outermost group that holds the task, such as mmlu."""
    if not results:
        return task.partition("_")[0]
    groups = results.get("group_subtasks") or {}
    parents = {child: group for group, children in groups.items() for child in children}
    for _ in groups:
        task = parents.get(task, task)
    return task
