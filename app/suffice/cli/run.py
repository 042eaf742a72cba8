"""`suffice run`: run a command on each task, and stop once decided."""

import signal
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, flag, load_config
from suffice.cli.remote import DatasetFlag, ServerFlag, connect, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, with_settings
from suffice.errors import InputError
from suffice.words import printable
lazy from suffice.models.runs import Run, RunConfig, RunnerOptions
lazy from suffice.render.decisions import progress_line, run_blocks
lazy from suffice.runner.journal import default_folder
lazy from suffice.runner.start import Launcher
lazy from suffice.runner.workers import CommandWorker

INTERRUPTED = 130

_flag = partial(flag, panel="Running")
_COMMAND = "Run for each {task}, with no shell. It prints the score."


@with_inputs
@with_settings(
    "system baselines threshold_pp error_rate group_by errors seed",
    error_rate_per=setting(bool, None, "Share the error rate among the baselines.", "--family"),
    retries=setting(int, "N", "More tries after an error. Default 1.", panel="Running"),
)
def command(
    inputs: Inputs,
    settings: Settings,
    line: Annotated[str | None, _flag("--command", "-c", help=_COMMAND)] = None,
    call: Annotated[
        str | None, _flag(value="MODULE:FUNCTION", help="Or call this with each task's id.")
    ] = None,
    exit_code: Annotated[
        bool, _flag("--exit-code", help="Score by the command's exit code: 0 passes, 1 fails.")
    ] = False,
    concurrency: Annotated[int, _flag("--concurrency", "-j", help="Tasks at once.")] = 1,
    timeout: Annotated[float | None, _flag(help="Seconds until a task is scored 0.")] = None,
    max_errors: Annotated[int, _flag(help="Stop if this many tasks in a row fail. 0: never.")] = 5,
    complete: Annotated[bool, _flag("--complete", help="Go on after the verdicts.")] = False,
    state: Annotated[
        Path | None, _flag(value="DIR", help="Where results are kept. Default .suffice/SYSTEM.")
    ] = None,
    same_system: Annotated[
        bool, _flag("--same-system", help="Keep earlier results, even from another command.")
    ] = False,
    config_file: ConfigFile = None,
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
    settings["error_rate_per"] = "family" if settings["error_rate_per"] else None
    config = load_config(RunConfig, config_file, **settings)
    if (line is None) == (call is None):
        raise InputError("Give either --command or --call, to say how a task is run.")
    if call and exit_code:
        raise InputError("--exit-code is for --command. With --call, the function gives the score.")
    if not server and (run_id or add):
        raise InputError("--run and --add need --server.")
    if run_id and (config.model_fields_set or inputs.paths or dataset):
        raise InputError("A run that has started keeps its data and settings. Give only --run.")

    worker = CommandWorker.calling(call or "") if line is None else CommandWorker(line, exit_code)
    options = {"concurrency": concurrency, "timeout": timeout, "max_errors": max_errors}
    folder = state or (None if run_id else default_folder(config.system))
    launcher = Launcher(
        worker,
        RunnerOptions.parse(options | {"until": "complete" if complete or add else "decided"}),
        folder,
        command=None if same_system else [call] if call else worker.arguments,
        rerun=not (state or same_system or add),
        on_result=None if as_json else lambda result, run: _say(progress_line(result, run)),
        on_start=lambda run: _show_start(run, folder),
    )
    with _resumable():
        if not server:
            run = launcher.in_process(read_here(inputs, dataset), config)
        else:
            with connect(server) as client:
                if run_id:
                    run = launcher.join(client.runs.open(run_id))
                else:
                    run = launcher.on_server(client, config, *_dataset(server, inputs, dataset))
                if add:
                    run.added_dataset_id = client.runs.open(str(run.id)).add_to_dataset().id
    emit(run, as_json, run_blocks)


def _dataset(server: str, inputs: Inputs, name: str | None) -> tuple[str, Callable[[], str]]:
    """What identifies the data, and a function that gives its id, sending it if need be."""
    attempts = None if name else inputs.read()

    def dataset_id() -> str:
        with on_server(server, inputs, name, attempts) as (_, id):
            return id

    return attempts.content_hash if attempts else str(name), dataset_id


@contextmanager
def _resumable() -> Generator[None]:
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


def _show_start(run: Run, state: Path | None) -> None:
    verb = f"Resuming with {run.observed:,} results" if run.observed else "Starting"
    places = (run.id and f"run {run.id}", state and f"state in {state}")
    _say(f"{verb} ({', '.join(place for place in places if place)}).")


def _say(text: str) -> None:

    print(printable(text), file=sys.stderr)
