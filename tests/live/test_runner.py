import asyncio
import json
import shlex
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import suffice
from suffice.errors import InputError, UnavailableError
from tests.fixtures.service import process
from tests.live.samples import dataset, frame
from tests.service.processes import alive
from tests.service.samples import until

OLD = {"old": np.full(40, 0.5)}
DATA = dataset(OLD)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame(OLD).to_csv("old.csv", index=False)


def script(text):
    return shlex.join(["sh", "-c", text])


def lines(file):
    return Path(file).read_text().splitlines() if Path(file).exists() else []


def test_a_function_runs_until_decided_and_no_further(start):
    called = []

    def work(task):
        called.append(task)
        return {"score": np.float32(1), "cost": 2, "messages": [{"role": "user"}]}

    view = suffice.run(start(DATA), work)
    assert view.comparisons[0].decided_at == len(called) == len(set(called)) < 10
    assert view.spent.cost == 2 * len(called) and view.spent.latency_ms is not None


def test_a_server_that_goes_away_is_waited_for(monkeypatch):
    run, called = suffice.live(DATA), []
    post, outages = run.post, [UnavailableError("down")] * 2

    def flaky(results):
        if outages:
            raise outages.pop()
        return post(results)

    monkeypatch.setattr(run, "post", flaky)
    monkeypatch.setattr("suffice.runner.loop.POLL_SECONDS", 0.01)
    view = suffice.run(run, lambda task: called.append(task) or 1)
    assert view.status == "decided" and view.observed == len(called) and not outages


def test_concurrency_is_reached_and_never_passed():
    three, running, most = threading.Barrier(3, timeout=30), set(), []

    def work(task):
        running.add(task)
        three.wait()
        most.append(len(running))
        running.remove(task)
        return True

    view = suffice.run(dataset({"old": np.ones(12)}), work, concurrency=3, until="complete")
    assert view.complete and view.errors_scored_zero == 0 and max(most) == 3


def test_the_lease_of_a_slow_task_is_renewed(monkeypatch):
    monkeypatch.setattr("suffice.runner.loop.RENEW_SECONDS", 0.05)
    run, renewed = suffice.live(dataset({"old": [0.5]})), threading.Event()
    claim = run.claim

    def watched(count, **options):
        if options["renew"] and options["lease_seconds"]:
            renewed.set()
        return claim(count, **options)

    monkeypatch.setattr(run, "claim", watched)
    assert suffice.run(run, lambda _: renewed.wait(30)).comparisons[0].verdict == "better"


def test_a_failure_is_retried_and_then_scored_zero():
    first, second = suffice.live(DATA, seed=0).get().next_tasks[:2]
    called, seen = [], []

    def work(task):
        called.append(task)
        if task == first or (task == second and called.count(task) == 1):
            raise RuntimeError("no sandbox")
        return 1

    view = suffice.run(DATA, work, seed=0, on_result=lambda result, _: seen.append(result))
    assert called[:4] == [first, first, second, second] and view.errors_scored_zero == 1
    assert (seen[0].score, seen[0].status, seen[1].score) == (0, "RuntimeError('no sandbox')", 1)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("echo no key >&2; exit 7", "exit code 7: no key"), ("echo done", "'done'"), ("echo 85", "1")],
)
def test_a_broken_command_scores_nothing(cli, text, reason):
    outcome = cli("run", "old.csv", "-j", 2, "-c", script(text))
    assert outcome.code == 2 and "in a row failed" in outcome.err and reason in outcome.err
    mended = json.loads(cli("run", "old.csv", "-c", "echo PASS", "--json").out)
    assert mended["comparisons"][0]["verdict"] == "better" and mended["errors_scored_zero"] == 0


@pytest.mark.parametrize(
    "outcome",
    [
        {"score": 1, "error": ""},
        {"score": 1, "error": "the sandbox was slow to stop"},
        {"score": "PASS", "cost": float("nan"), "date": "yesterday"},
        {"score": 1 + 2e-16, "steps": ["look", "edit"], "Status": "ok"},
        "100%",
    ],
)
def test_a_pass_is_not_lost_to_its_spelling_or_another_column(outcome):
    for work in (lambda _: outcome, ["echo", json.dumps(outcome)]):
        view = suffice.run(dataset({"old": [0.5]}), work)
        assert (view.comparisons[0].verdict, view.errors_scored_zero) == ("better", 0)


def test_a_call_that_can_give_no_score_is_refused_at_once(cli):
    assert "MODULE:FUNCTION" in cli("run", "old.csv", "--call", "agents/mine.py:solve").err
    assert "is for --command" in cli("run", "old.csv", "--call", "a:b", "--exit-code").err


def test_a_time_out_ends_the_commands_children_and_scores_zero():
    command = script("sleep 100 & echo $! >> pids; wait")
    view = suffice.run(dataset({"old": [0.5]}), command, timeout=1)
    assert (view.comparisons[0].verdict, view.errors_scored_zero) == ("not_better", 1)
    (pid,) = map(int, lines("pids"))
    until(lambda: not psutil.pid_exists(pid) or not alive(psutil.Process(pid)))


def test_functions_time_out_too():
    released = threading.Event()
    for work in (lambda _: released.wait(), lambda _: asyncio.sleep(100)):
        assert suffice.run(dataset({"old": [0.5]}), work, timeout=0.05).errors_scored_zero == 1
    released.set()


def test_ids_reach_the_command_as_data(monkeypatch):
    monkeypatch.setenv("SUFFICE_API_KEY", "not for the agent")
    ids = ["$(touch made)", "a; touch made", 'it\'s "so"', "{task} *"]
    text = 'test "$1" = "$SUFFICE_TASK" && test "$2" = "--id=$1" && test -z "$SUFFICE_API_KEY"'
    command = ["sh", "-c", f"{text} && echo 1", "sh", "{task}", "--id={task}"]
    table = frame({"old": np.zeros(4)}).assign(task=ids)
    view = suffice.run(table, command, until="complete")
    assert view.comparisons[0].difference_pp == 100 and not Path("made").exists()
    with pytest.raises(InputError, match="SUFFICE_TASK"):
        suffice.run(table, script("echo {task}"))


def test_exit_codes_and_callables_from_the_command_line(cli):
    failing = json.loads(cli("run", "old.csv", "-c", "false", "--exit-code", "--json").out)
    assert (
        failing["comparisons"][0]["verdict"] == "not_better" and not failing["errors_scored_zero"]
    )
    Path("my_agent.py").write_text(
        "async def solve(task):\n    print('hm', end='')\n    return 1\n"
    )
    outcome = cli("run", "old.csv", "--system", "../new", "--call", "my_agent:solve", "-j", 2)
    assert "../new is better than old" in outcome.out
    (kept,) = Path(".suffice").glob("*new*/results.jsonl")
    assert [one.name for one in suffice.check(["old.csv", kept]).systems] == ["../new", "old"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("remote", [False, True])
def test_an_interrupted_run_resumes_and_repeats_no_finished_task(cli, request, stop, remote):
    text = 'echo "$SUFFICE_TASK" >> log; while test $(wc -l < log) = 4; do sleep 0.05; done; echo 1'
    flags = ["run", "old.csv", "-c", script(text), "--json"]
    flags += ["--server", request.getfixturevalue("server")] if remote else []
    with process(*flags, popen={"stderr": subprocess.DEVNULL}) as runner:
        until(
            lambda: (
                len(lines("log")) == 4
                and lines("log")[-1] in lines(".suffice/candidate/run.json")[0]
            )
        )
        assert "Another runner" in cli(*flags).err
        runner.send_signal(stop)
        assert runner.wait() == (130 if stop == signal.SIGTERM else -stop)
    with Path(".suffice/candidate/results.jsonl").open("a") as file:
        file.write('{"task": "half a li')
    outcome = cli(*flags)
    log = lines("log")
    assert "Resuming with 3 results" in outcome.err and log[3] == log[4]
    assert json.loads(outcome.out)["observed"] == len(set(log)) == len(log) - 1


def test_results_from_another_command_or_setting_are_not_reused(cli):
    run = "run", "old.csv", "--state", "kept", "-c"
    assert cli(*run, "echo 1").code == 0 and "Resuming" in cli(*run, "echo 1").err
    assert "another threshold_pp" in cli(*run, "echo 1", "--threshold-pp", 3).err
    assert "--same-system" in cli(*run, "echo 0").err
    assert "is better" in cli(*run, "echo 0", "--same-system").out


def test_by_default_a_finished_run_is_set_aside_and_not_replayed(cli):
    run = "run", "old.csv", "-c", "cat score"
    Path("score").write_text("0")
    assert "is not better" in cli(*run).out
    Path("score").write_text("1")
    assert "is better" in cli(*run).out
    assert json.loads(lines(".suffice/candidate/results-1.jsonl")[0])["score"] == 0
    completed = cli(*run, "--complete")
    assert "Resuming" in completed.err and "40 of 40" in completed.out


def test_two_runners_share_a_run_and_one_adds_it(cli, client, server):
    run, called = client.runs.create(client.datasets.create(DATA).id, "new"), []

    def work(task):
        called.append(task)
        time.sleep(0.01)
        return 1

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: suffice.run(run, work, concurrency=2), range(2)))
    assert run.decided and len(called) == len(set(called)) == run.get().observed
    outcome = cli("run", "--server", server, "--run", run.id, "-c", "echo 1", "--add", "--json")
    assert client.datasets.get(json.loads(outcome.out)["added_dataset_id"]).system_count == 2
