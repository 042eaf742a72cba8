"""tau2-bench: one file a run and domain, or an index of simulations that are kept beside it."""

from collections.abc import Iterator
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses import fields
from suffice.readers.harnesses.fields import dig, has
from suffice.readers.part import Row, Run
from suffice.readers.problems import NotResultsError

FORMAT = "tau2-bench"
_ERRORS = {
    *("agent_error", "user_error", "too_many_errors", "timeout", "context_window_exceeded"),
    *("infrastructure_error", "unexpected_error"),
}


def matches(file: File) -> bool:
    return has(dig(file.json, "info"), "agent_info", "environment_info") or _is_simulation(file)


def extract(file: File, options: ReadOptions) -> Iterator[Run]:
    if _is_simulation(file):
        raise NotResultsError(file.name, "it is one simulation. Give its run's results.json.")
    info, stamp = file.json["info"], file.json.get("timestamp")
    agent, domain = info["agent_info"], info["environment_info"]["domain_name"]
    rows = [_row(simulation) for simulation in _simulations(file)]
    tried = {str(row["task"]) for row in rows}
    listed = [one["id"] for one in file.json.get("tasks") or []]
    setup = fields.settings(
        agent.get("llm_args"),
        {"agent": agent.get("implementation"), "user": dig(info, "user_info", "llm")},
        {"max_steps": info.get("max_steps"), "retrieval": info.get("retrieval_config")},
    )
    yield Run(
        format=FORMAT,
        file=file.name,
        path=file.path,
        system=agent.get("llm") or agent["implementation"],
        setup=setup,
        benchmark=f"{FORMAT}/{domain}",
        id=fields.short_hash([stamp, rows]) if stamp else "",
        rows=rows,
        untried=[{"task": task} for task in listed if str(task) not in tried],
        shared={
            "group": domain,
            "date": fields.date_of(stamp),
            "model": agent.get("llm"),
            "evaluator_version": info.get("git_commit"),
            "settings_version": fields.short_hash(setup),
        },
    )


def transcripts(file: File, options: ReadOptions) -> Iterator[tuple[Run, Row, Any]]:
    for run in extract(file, options):
        for row, simulation in zip(run.rows, _simulations(file), strict=True):
            yield run, row, simulation


def _simulations(file: File) -> list[Any]:
    return file.json.get("simulations") or file.json.get("simulation_index") or []


def _is_simulation(file: File) -> bool:
    is_one = has(file.json, "task_id", "termination_reason", "reward_info")
    return is_one and not file.is_json_lines


def _row(simulation: dict[str, Any]) -> Row:
    reason = simulation.get("termination_reason")
    reward = simulation.get("reward", dig(simulation, "reward_info", "reward"))
    # The user's messages and `user_cost` are the simulator's, not the agent's.
    messages = simulation.get("messages") or []
    usage = [message.get("usage") for message in messages if message.get("role") == "assistant"]
    return {
        "task": simulation["task_id"],
        "trial": simulation.get("trial"),
        "score": None if reason == "infrastructure_error" else reward,
        "status": reason,
        "error": reason in _ERRORS,
        "cost": simulation.get("agent_cost"),
        "latency_ms": fields.milliseconds(simulation.get("duration")),
        "input_tokens": fields.total(dig(one, "prompt_tokens") for one in usage),
        "output_tokens": fields.total(dig(one, "completion_tokens") for one in usage),
        "steps": len(usage) or None,
    }
