"""HELM: a run's per_instance_stats.json, and the run_spec.json that names its model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses import fields
from suffice.readers.harnesses.fields import Piece, dig, first, has
from suffice.readers.part import Row, Run
from suffice.readers.problems import NotResultsError

FORMAT = "HELM"
# A scenario's main metric is in HELM's leaderboard schemas, not in a run. Some scenarios choose
# among metrics that many have. Any other's is the first of _OWN_METRICS that its run has.
_SCENARIOS = {
    "f1_score": "narrative_qa natural_qa quac",
    "bleu_4": "wmt_14",
    "rouge_2": "summarization_cnndm summarization_xsum",
    "quasi_exact_match": "boolq imdb raft civil_comments wikifact babi_qa synthetic_reasoning bbq"
    " legalbench legal_support lsat_qa med_qa entity_matching entity_data_imputation",
}
_OWN_METRICS = (
    "chain_of_thought_correctness ifeval_strict_accuracy wildbench_score_rescaled safety_score"
    " omni_math_accuracy math_equiv_chain_of_thought math_equiv final_number_exact_match"
    " exact_match_indicator f1_set_match test_avg pass RR@10 NDCG@10 exact_match"
)
_NOT_SCORES = re.compile("num_|training_|finish_|inference_|batch_|prompt_trunc|logprob|max_prob")
_SETTINGS = ("method", "max_train_instances", "temperature")

type Instances = dict[tuple[str, Any, Any], dict[str, Any]]
"""Each stat's mean, by split, instance and trial."""


def matches(file: File) -> bool:
    is_stats = has(entry := first(file.json), "instance_id") and type(entry.get("stats")) is list
    return is_stats or has(file.json, "name", "scenario_spec", "adapter_spec")


def extract(file: File, options: ReadOptions) -> Iterator[Piece]:
    if has(file.json, "adapter_spec"):
        yield Piece(file.name, file.path, file.json, {})
        return
    instances: Instances = defaultdict(dict)
    for _, entry in file.records():
        instance = entry["instance_id"], entry.get("train_trial_index")
        for stat in entry["stats"]:
            name = stat["name"]
            if not entry.get("perturbation") and not name.get("perturbation"):
                instances[name.get("split") or "test", *instance][name["name"]] = stat.get("mean")
    yield Piece(file.name, file.path, {}, instances)


def finish(pieces: list[Piece], options: ReadOptions) -> Iterator[Run | NotResultsError]:
    specs = {piece.path.parent: piece for piece in pieces if piece.about}
    for piece in (piece for piece in pieces if not piece.about):
        yield _run(piece, specs.pop(piece.path.parent, piece).about, options)
    for piece in specs.values():
        yield NotResultsError(piece.file, "it has no scores. Give its per_instance_stats.json too.")


def _run(piece: Piece, spec: dict[str, Any], options: ReadOptions) -> Run:
    """A run, and its folder, are named SCENARIO:KEY=VALUE,KEY=VALUE."""
    name = spec.get("name") or piece.path.parent.name
    scenario, *listed = re.split("[:-]", name, maxsplit=1)
    arguments = fields.arguments("".join(listed))
    named = {key: arguments.get(key) for key in ("dataset", "subject", "subset", "task")}
    subject = [str(one) for one in (dig(spec, "scenario_spec", "args") or named).values() if one]
    benchmark = ":".join([scenario, *subject])
    adapter = spec.get("adapter_spec") or {}
    model = adapter.get("model") or arguments.get("model")

    chosen = fields.choose_metric(_metrics(piece.results, scenario), options.metric)
    if not model:
        chosen["problem"] = "its model is named in run_spec.json. Give the run's whole folder."
    stat, _, split = (chosen["metric"] or "").rpartition(",")
    rows = [
        _row(means, stat) | {"task": task, "trial": trial}
        for (own_split, task, trial), means in piece.results.items()
        if split in (own_split, "")
    ]
    others = len(piece.results) - len(rows)
    left_out = f"{others:,} of its instances are not in the {split} split, and left out."
    return Run(
        format=FORMAT,
        file=piece.file,
        path=piece.path,
        system=model or name,
        setup=fields.settings({key: adapter.get(key) for key in _SETTINGS}),
        benchmark=benchmark,
        # HellaSwag and OpenBookQA are both the scenario "commonsense".
        suite="".join(subject) if scenario == "commonsense" else scenario,
        rows=rows,
        shared={"group": benchmark, "model": model},
        warnings=[f"{piece.file}: {left_out}"] if others else [],
        **chosen,
    )


def _metrics(instances: Instances, scenario: str) -> list[str]:
    """Each "stat,split", from the main one: the test split's, where there is a test split."""
    order = [name for name, users in _SCENARIOS.items() if scenario in users.split()]
    order += _OWN_METRICS.split()
    found = dict.fromkeys(stat for means in instances.values() for stat in means)
    stats = dict.fromkeys([*(stat for stat in order if stat in found), *found])
    splits = sorted({key[0] for key in instances}, key=lambda split: (split != "test", split))
    return [f"{stat},{split}" for stat in stats if not _NOT_SCORES.match(stat) for split in splits]


def _row(means: dict[str, Any], stat: str) -> Row:
    return {
        "score": means.get(stat),
        "input_tokens": means.get("num_prompt_tokens"),
        "output_tokens": means.get("num_output_tokens"),
        "latency_ms": fields.milliseconds(means.get("inference_runtime")),
    }
