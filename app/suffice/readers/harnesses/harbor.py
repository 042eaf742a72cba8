"""Harbor: a job's result.json, and one for each of its trials."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses import fields
from suffice.readers.harnesses.fields import dig, has
from suffice.readers.part import Row, Run, grouped

FORMAT = "Harbor"


@dataclass
class _Trial:
    agent: str
    """AGENT or AGENT__MODEL."""
    dataset: str
    row: Row
    rewards: dict[str, Any] = field(default_factory=dict)
    setup: dict[str, Any] = field(default_factory=dict)


@dataclass
class _Job:
    """All or some of a job's trials, by name."""

    file: str
    path: PurePosixPath
    id: str | None
    trials: dict[str, _Trial]
    date: str | None
    completed: int | None = None
    """How many trials it says have ended. None if this is only a trial's file."""


def matches(file: File) -> bool:
    return has(dig(file.json, "stats"), "evals") or has(file.json, "trial_name", "agent_info")


def extract(file: File, options: ReadOptions) -> Iterator[_Job]:
    document = file.json
    date = fields.date_of(document.get("started_at"))
    if "trial_name" in document:
        path = file.path.parent.parent / "result.json"
        trials = {document["trial_name"]: _trial(document)}
        yield _Job(file.name, path, dig(document, "config", "job_id"), trials, date)
        return
    stats = document["stats"]
    trials = _summarised(stats["evals"])
    trials |= {one["trial_name"]: _trial(one) for one in document.get("trial_results") or []}
    completed = int(stats.get("n_completed_trials") or stats.get("n_trials") or 0)
    yield _Job(file.name, file.path, document.get("id"), trials, date, completed)


def finish(pieces: list[_Job], options: ReadOptions) -> Iterator[Run]:
    jobs = [piece for piece in pieces if piece.completed is not None]
    owners = {key: job for job in jobs for key in (job.id, job.path) if key}
    for piece in pieces:
        if piece.completed is None:
            owner = owners.get(piece.path) or owners.setdefault(piece.id or piece.path, piece)
            owner.trials |= piece.trials
            if owner is piece:
                jobs.append(piece)
    # A trial's name holds only the start of its task's, so prefer the whole where a file has it.
    whole = defaultdict(set)
    trials = [(name, trial) for job in jobs for name, trial in job.trials.items()]
    for name, trial in trials:
        if "task" in trial.row:
            whole[name.rpartition("__")[0]].add(trial.row["task"])
    for name, trial in trials:
        start = name.rpartition("__")[0] or name
        trial.row.setdefault("task", next(iter(whole[start])) if len(whole[start]) == 1 else start)
    for job in jobs:
        yield from _runs(job, options)


def _runs(job: _Job, options: ReadOptions) -> Iterator[Run]:
    in_order = (job.trials[name] for name in sorted(job.trials))
    for (agent, dataset), trials in grouped(in_order, lambda one: (one.agent, one.dataset)).items():
        names = dict.fromkeys(name for trial in trials for name in trial.rewards) or ["reward"]
        reward_first = sorted(names, key=lambda name: name != "reward")
        chosen = fields.choose_metric(reward_first, options.metric)
        if (unnamed := (job.completed or 0) - len(job.trials)) > 0:
            chosen["problem"] = (
                f"{unnamed:,} of its trials got no reward and are not named in it, so its score"
                " would be too high. Give the job's whole folder."
            )
        model = agent.partition("__")[2]
        # With no model stated, nothing says that two jobs ran the same thing.
        setup = {"folder": job.path.parent.parent} if model else {"job": job.path}
        yield Run(
            format=FORMAT,
            file=job.file,
            path=job.path,
            system=agent,
            setup=setup | next((trial.setup for trial in trials if trial.setup), {}),
            benchmark="" if dataset == "adhoc" else dataset,
            id=job.id or "",
            rows=[_scored(trial, chosen["metric"]) for trial in trials],
            shared={"date": job.date, "model": model or None},
            **chosen,
        )


def _scored(trial: _Trial, metric: str) -> Row:
    """Harbor counts a trial with no reward as 0, and so does an error with no score."""
    score = trial.rewards.get(metric)
    return trial.row | {"score": score, "error": score is None or bool(trial.row.get("status"))}


def _summarised(evals: dict[str, Any]) -> dict[str, _Trial]:
    """A job lists its trials' names by reward and by exception, under AGENT[__MODEL]__DATASET."""
    trials = {}
    for key, stats in evals.items():
        rewards, exceptions = defaultdict[str, Row](dict), dict[str, str]()
        for metric, by_value in (stats.get("reward_stats") or {}).items():
            for value, names in by_value.items():
                for name in names:
                    rewards[name][metric] = float(value)
        for exception, names in (stats.get("exception_stats") or {}).items():
            exceptions |= dict.fromkeys(names, exception)
        agent, _, dataset = key.rpartition("__")
        for name in {*rewards, *exceptions}:
            trials[name] = _Trial(
                agent or key, dataset, {"status": exceptions.get(name)}, rewards[name]
            )
    return trials


def _trial(result: dict[str, Any]) -> _Trial:
    steps = [result, *(result.get("step_results") or [])]
    spent = [step.get("agent_result") for step in steps]
    spent = spent[:1] if spent[0] else spent  # A trial's own figures include its steps'.
    exceptions = (dig(step, "exception_info", "exception_type") for step in steps)
    timing = result.get("agent_execution") or {}
    row = {
        "task": result["task_name"],
        "status": next(filter(None, exceptions), None),
        "cost": fields.total(dig(one, "cost_usd") for one in spent),
        "input_tokens": fields.total(dig(one, "n_input_tokens") for one in spent),
        "output_tokens": fields.total(dig(one, "n_output_tokens") for one in spent),
        "latency_ms": fields.elapsed_ms(timing.get("started_at"), timing.get("finished_at")),
        "data_version": dig(result, "task_id", "git_commit_id"),
    }
    agent = result["agent_info"]
    name = "__".join(filter(None, [agent["name"], dig(agent, "model_info", "name")]))
    rewards = result.get("reward_valid", True) and dig(result, "verifier_result", "rewards")
    arguments = dig(result, "config", "agent", "kwargs")
    setup = fields.settings(arguments, {"version": agent.get("version")})
    return _Trial(name, result.get("source") or "adhoc", row, dict(rewards or {}), setup)
