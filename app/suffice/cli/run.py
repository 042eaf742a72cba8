"""`suffice run`: run a command on each task, and stop once decided."""

import hashlib
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from suffice.cli.contest import BaselineFlag, ErrorRateFlag, GroupByFlag, SeedFlag, ThresholdFlag
from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, flag, load_config
from suffice.cli.remote import DatasetFlag, ServerFlag, connect, name_for, read_here
from suffice.errors import InputError

if TYPE_CHECKING:
    from suffice.models.runs import Run, RunConfig
    from suffice.models.tasks import TaskResult
    from suffice.runner.start import Launcher

INTERRUPTED = 130


_flag = partial(flag, panel="Running")


@with_inputs
def command(
    inputs: Inputs,
    system: Annotated[
        str | None, typer.Option("--system", "--candidate", help="The new system's name.")
    ] = None,
    baseline: BaselineFlag = None,
    threshold_pp: ThresholdFlag = None,
    error_rate: ErrorRateFlag = None,
    family: Annotated[
        bool, typer.Option("--family", help="Share the error rate among the baselines.")
    ] = False,
    group_by: GroupByFlag = None,
    seed: SeedFlag = None,
    line: Annotated[
        str | None,
        _flag("--command", "-c", help="Run for each {task}, with no shell. It prints the score."),
    ] = None,
    call: Annotated[
        str | None, _flag(value="MODULE:FUNCTION", help="Or call this with each task's id.")
    ] = None,
    exit_code: Annotated[
        bool, _flag("--exit-code", help="Score by the command's exit code: 0 passes, 1 fails.")
    ] = False,
    concurrency: Annotated[int, _flag("--concurrency", "-j", help="Tasks at once.")] = 1,
    timeout: Annotated[float | None, _flag(help="Seconds until a task is scored 0.")] = None,
    retries: Annotated[int | None, _flag(help="More tries after an error. Default 1.")] = None,
    max_errors: Annotated[int, _flag(help="Stop if this many tasks in a row fail. 0: never.")] = 5,
    complete: Annotated[bool, _flag("--complete", help="Go on after the verdicts.")] = False,
    state: Annotated[
        Path | None, _flag(value="DIR", help="Where results are kept. Default .suffice/SYSTEM.")
    ] = None,
    same_system: Annotated[
        bool, _flag("--same-system", help="Keep earlier results, even from another command.")
    ] = False,
    config: ConfigFile = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
    run_id: Annotated[
        str | None, _flag("--run", value="ID", help="Join a run on the server.", panel="Server")
    ] = None,
    add: Annotated[
        bool, _flag("--add", help="Complete the run, and add it to the dataset.", panel="Server")
    ] = False,
) -> None:
    """Run a command on each task, and stop once the comparison is decided."""
    from suffice.models.runs import RunConfig, RunnerOptions
    from suffice.render.runs import render_run
    from suffice.runner.start import Launcher
    from suffice.runner.workers import CommandWorker

    if (line is None) == (call is None):
        raise InputError("Give either --command or --call, to say how a task is run.")
    if call is not None and not re.fullmatch(r"[\w.]+", call.replace(":", ".", 1)):
        raise InputError(f"--call takes MODULE:FUNCTION, such as my.agent:solve, not {call!r}.")
    if call and exit_code:
        raise InputError("--exit-code is for --command. With --call, the function gives the score.")
    if not server and (run_id or add):
        raise InputError("--run and --add need --server.")
    settings = load_config(
        RunConfig,
        config,
        system=system,
        baselines=baseline,
        threshold_pp=threshold_pp,
        error_rate=error_rate,
        error_rate_per="family" if family else None,
        group_by=group_by,
        seed=seed,
        retries=retries,
    )
    if run_id and (settings.model_fields_set or inputs.paths or dataset):
        raise InputError("A run that has started keeps its data and settings. Give only --run.")
    calling = [sys.executable, "-m", "suffice.runner.call", call] if call else []
    worker = CommandWorker(line or calling, exit_code)
    options = {"concurrency": concurrency, "timeout": timeout, "max_errors": max_errors}
    rerun = not (state or same_system or add)
    state = state or (None if run_id else _default_state(settings.system))
    launcher = Launcher(
        worker,
        RunnerOptions.parse(options | {"until": "complete" if complete or add else "decided"}),
        state,
        command=None if same_system else [call] if call else worker.arguments,
        rerun=rerun,
        on_result=None if as_json else _show_result,
        on_start=lambda run: _show_start(run, state),
    )
    with _resumable():
        if server:
            run = _on_server(launcher, server, inputs, dataset, settings, run_id, add)
        else:
            run = launcher.in_process(read_here(inputs, dataset), settings)
    emit(run, as_json, render_run)


def _on_server(
    launcher: "Launcher",
    server: str,
    inputs: Inputs,
    dataset: str | None,
    settings: "RunConfig",
    run_id: str | None,
    add: bool,
) -> "Run":
    with connect(server) as client:
        if run_id:
            run = launcher.join(client.runs.open(run_id))
        elif dataset and inputs.paths:
            raise InputError("Give either PATH or --dataset, not both.")
        elif dataset:
            run = launcher.on_server(
                client, settings, dataset, lambda: client.datasets.resolve(dataset)
            )
        else:
            attempts = inputs.read()
            run = launcher.on_server(
                client,
                settings,
                attempts.content_hash,
                lambda: client.datasets.create(attempts, name_for(inputs)).id,
            )
        if add:
            run.added_dataset_id = client.runs.open(str(run.id)).add_to_dataset().id
        return run


def _default_state(system: str) -> Path:
    name = re.sub(r"^\.|[^\w.-]", "_", system, flags=re.ASCII)[:100]
    if name != system:
        name += "-" + hashlib.sha256(system.encode()).hexdigest()[:8]
    return Path(".suffice", name)


@contextmanager
def _resumable() -> Iterator[None]:
    """Treat SIGTERM and a closed terminal as Ctrl-C, so that no task is left running."""
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN]
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        yield
    except KeyboardInterrupt:
        _say("Interrupted. The same command goes on from here.")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _show_start(run: "Run", state: Path | None) -> None:
    verb = f"Resuming with {run.observed:,} results" if run.observed else "Starting"
    places = (run.id and f"run {run.id}", state and f"state in {state}")
    _say(f"{verb} ({', '.join(place for place in places if place)}).")


def _show_result(result: "TaskResult", run: "Run") -> None:
    from suffice.render.runs import progress_line

    error = f" ({result.status or 'error'})" if result.error else ""
    _say(
        f"[{run.observed}/{run.tasks}] {result.task}: {result.score:g}{error}; {progress_line(run)}"
    )


def _say(text: str) -> None:
    from suffice.render.terminal import printable

    print(printable(text), file=sys.stderr)
