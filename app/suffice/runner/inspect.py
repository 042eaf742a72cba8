"""Early stopping for Inspect AI. It needs the `inspect` extra."""

import math
from collections import defaultdict
from statistics import fmean
from typing import Any
from weakref import WeakValueDictionary

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.hooks import Hooks, SampleEnd, hooks
from inspect_ai.log import EvalSample, EvalSpec
from inspect_ai.scorer import SampleScore, value_to_float
from inspect_ai.util import EarlyStop

from suffice import words
from suffice.errors import InputError
from suffice.runner.handle import RunHandle

_by_eval: WeakValueDictionary[str, Stopping] = WeakValueDictionary()


def stop_when_decided(task: Task, run: RunHandle, metric: str | None = None) -> Task:
    """Put a task's samples in the run's order, and skip those left once it is decided.

    `run` comes from `suffice.live` or `client.runs`, and its tasks are the samples' ids. `metric`
    is the scorer to use, or SCORER.KEY for one that returns a dict. By default it is the first.
    """
    turns = {info.task: turn for turn, info in enumerate(run.remaining())}
    # Inspect numbers unnamed samples by position, so that has to be done before they move.
    samples = [
        sample.model_copy(update={"id": number}) if sample.id is None else sample
        for number, sample in enumerate(task.dataset, 1)
    ]
    samples.sort(key=lambda sample: turns.get(str(sample.id), len(turns)))
    task.dataset = MemoryDataset(samples, task.dataset.name, task.dataset.location)
    task.early_stopping = Stopping(run, metric)
    return task


class Stopping:
    """Inspect's `EarlyStopping`, for samples that are already in the run's order."""

    def __init__(self, run: RunHandle, metric: str | None = None) -> None:
        self._run, self._metric = run, metric

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        if task.config.log_samples is False:
            raise InputError("Inspect never stops early with log_samples=False. Leave it on.")
        remaining = self._run.remaining()
        self._labels = {info.task: info.label for info in remaining}
        if len(self._labels) < len(remaining):
            raise InputError("The run's benchmarks share task ids. Make a run for each of them.")
        _check_order([str(sample.id) for sample in samples], list(self._labels))

        self._epochs, self._view = epochs, self._run.get()
        self._trials: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
        self._measures: dict[tuple[str, int], dict[str, float]] = {}
        # By default one error ends the eval, and the sample is run again when that is retried.
        config = task.config
        self._errors_are_final = config.continue_on_fail or config.fail_on_error not in (None, True)
        _by_eval[task.eval_id] = self
        return "suffice"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        if self._view.status == "decided":
            return EarlyStop(id=id, epoch=epoch, reason=self._view.summary)
        if str(id) not in self._labels:
            return EarlyStop(id=id, epoch=epoch, reason="The run needs no result for this sample.")
        return None

    async def complete_sample(
        self, id: str | int, epoch: int, scores: dict[str, SampleScore]
    ) -> None:
        self._record(str(id), epoch, self._score(scores) if scores else math.nan)

    async def complete_task(self) -> dict[str, Any]:
        return self._run.get().model_dump(mode="json")

    def sample_ended(self, sample: EvalSample) -> None:
        """Called before `complete_sample`, and also for the errors that never reach it."""
        usage = list(sample.model_usage.values())
        costs = [cost for one in usage if (cost := getattr(one, "total_cost", None)) is not None]
        self._measures[str(sample.id), sample.epoch] = {
            "latency_ms": 1000 * (sample.total_time or 0),
            "input_tokens": sum(one.input_tokens for one in usage),
            "output_tokens": sum(one.output_tokens for one in usage),
            **({"cost": sum(costs)} if costs else {}),
        }
        failed = sample.error is not None and not sample.error.message.startswith("Cancelled")
        if failed and not sample.scores and self._errors_are_final:
            self._record(str(sample.id), sample.epoch, math.nan)

    def _record(self, id: str, epoch: int, score: float) -> None:
        """Post a task's mean once all of its epochs are in. One with no score counts as 0."""
        if id not in self._labels:
            return
        trials = self._trials[id]
        trials[epoch] = {"score": 0 if math.isnan(score) else score, "error": math.isnan(score)}
        trials[epoch] |= self._measures.pop((id, epoch), {})
        if len(trials) < self._epochs:
            return
        columns = {name for trial in trials.values() for name in trial}
        result = {name: fmean(trial.get(name, 0) for trial in trials.values()) for name in columns}
        self._view = self._run.post(
            [result | {"task": self._labels[id], "error": result["error"] > 0}]
        )

    def _score(self, scores: dict[str, SampleScore]) -> float:
        values: dict[str, Any] = {}
        for name, one in scores.items():
            if isinstance(value := one.score.value, dict):
                values |= {f"{name}.{key}": part for key, part in value.items()}
            else:
                values[name] = value
        if (metric := self._metric or next(iter(values))) not in values:
            raise InputError(f"metric: no score is named {metric!r}. Use {', '.join(values)}.")
        return math.nan if values[metric] is None else value_to_float()(values[metric])


@hooks(name="suffice", description="Tells a live run of errors, tokens, cost and time.")
class _SampleHooks(Hooks):
    def enabled(self) -> bool:
        return bool(_by_eval)

    async def on_sample_end(self, data: SampleEnd) -> None:
        if stopping := _by_eval.get(data.eval_id):
            stopping.sample_ended(data.sample)


def _check_order(ids: list[str], wanted: list[str]) -> None:
    """The test reads the run's order without a gap, so any other order would only waste tasks."""
    needed = set(wanted)
    given = [id for id in ids if id in needed]
    if given != wanted[: len(given)] or (wanted and not given):
        message = (
            "The samples are not in the run's order. Use stop_when_decided, without sample_id or"
            " sample_shuffle."
        )
        if absent := sorted(needed.difference(ids)):
            message += f" No sample has the id {words.listing(absent)}."
        raise InputError(message)
