"""The commands, their files, the routes and the client."""

import json
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sqlalchemy import exc, text

import suffice
from suffice.errors import ConflictError
from suffice.render.comparing.files import junit_xml, summary_markdown
from suffice.render.document import Bullets, Grid, Heading
from suffice.render.markdown import to_markdown
from tests.comparing.tables import outcomes, run, table
from tests.fixtures.service import EXAMPLE

TWO = ["--candidate", "new", "--baseline", "old"]
NAMES = {"candidate": "synthetic-yew", "baseline": "synthetic-teak"}
FLAGS = [part for name, value in NAMES.items() for part in (f"--{name}", value)]
PRICES = {"version": "v1", "models": {"new": {"input_per_million": 2, "output_per_million": 8}}}
STAMP = {"id", "dataset_id", "created_at", "created_by"}


@pytest.fixture
def results(tmp_path):
    def write(fixed, broken, **columns):
        new, old = outcomes(fixed, broken, 500 - fixed - broken)
        path = tmp_path / "results.csv"
        pd.concat([run("new", new, **columns), run("old", old, **columns)]).to_csv(
            path, index=False
        )
        return path

    return write


@pytest.mark.parametrize(
    ("fixed", "broken", "code", "word"),
    [(40, 10, 0, "PASS"), (5, 25, 1, "FAIL"), (20, 24, 3, "INCONCLUSIVE")],
)
def test_exit_codes(cli, results, fixed, broken, code, word):
    outcome = cli("gate", results(fixed, broken), *TWO)
    assert (outcome.code, outcome.out.split(":")[0]) == (code, f"Gate {word}")


def test_no_shared_task_exits_with_2(cli, tmp_path):
    (path := tmp_path / "apart.csv").write_text("system,task,score\nnew,a,1\nold,b,0\n")
    outcome = cli("gate", path, *TWO, "--json")
    assert (outcome.code, outcome.out) == (2, "")
    assert "no scored task in common" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "--candidate", "new"], "both --candidate and --baseline"),
        (["compare", "--audit", "audit.md"], "both --candidate and --baseline"),
        (["compare", *TWO, "--system", "new"], "systems: this is for the whole table"),
        (["compare", "--correction", "none"], "correction"),
        (["compare", "--dataset", "x"], "Add --server"),
        (["gate", "--candidate", "new"], "baseline"),
        (["gate", *TWO, "--margin-pp", "nan"], "margin_pp"),
        (["gate", *TWO, "--regression-tasks", "absent.txt"], "absent.txt"),
        (["gate", *TWO, "--prices", "absent.json"], "absent.json"),
        (["gate", *TWO, "--junit", "absent/gate.xml"], "Can't write"),
    ],
)
def test_bad_arguments_exit_with_2(cli, results, arguments, message):
    outcome = cli(*arguments, results(40, 10))
    assert outcome.code == 2
    assert message in outcome.err


def test_an_empty_regression_list_is_not_a_pass(cli, results, tmp_path):
    (empty := tmp_path / "tasks.txt").write_text("\n")
    assert cli("gate", results(40, 10), *TWO, "--regression-tasks", empty).code == 2


def test_a_gate_from_a_config_file_writes_its_files(cli, results, tmp_path):
    path = results(40, 10, input_tokens=1000, output_tokens=500, prompt_version="p7")
    config = {"candidate": "new", "baseline": "old", "max_p95_latency_ms": 5, "margin_pp": 50}
    files = {name: tmp_path / name for name in ("config", "prices", "regression-tasks")}
    files["config"].write_text(json.dumps(config | {"max_cost_per_task": 0.006}))
    files["prices"].write_text(json.dumps(PRICES))
    files["regression-tasks"].write_text("t000\nt045\n")
    files |= {name: tmp_path / name for name in ("markdown", "junit", "audit")}
    flags = [part for name, file in files.items() for part in (f"--{name}", file)]
    assert cli("gate", path, *flags, "--margin-pp", 2).code == 1

    suite = ElementTree.parse(files["junit"]).find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert [(case.get("name"), case[0].tag) for case in suite] == [
        ("non_inferiority", "system-out"),
        ("p95_latency", "error"),
        ("cost_per_task", "system-out"),
        ("regression_set", "failure"),
    ]
    summary, audit = files["markdown"].read_text(), files["audit"].read_text()
    assert summary.startswith("## Gate FAIL: new against old")
    assert "Newly failing: t045." in summary
    content_hash = suffice.read(path).content_hash
    for fact in (content_hash, "p7", "price table v1", "t039", "Tango", "| margin_pp | 2.0 |"):
        assert fact in audit


def test_a_comparisons_audit_as_json_is_its_whole_result(cli, results, tmp_path):
    outcome = cli("compare", results(4, 1), *TWO, "--json", "--audit", tmp_path / "audit.json")
    assert json.loads(outcome.out) == json.loads((tmp_path / "audit.json").read_text())


def test_the_readable_leaderboard(cli, tmp_path):
    rows = run("[red]a\x1b[2J", [[1, 0], [1, 1]], cost=1.0, input_tokens=9, output_tokens=1)
    pd.concat([rows, run("b", [0, 0])]).to_csv(path := tmp_path / "results.csv", index=False)
    outcome = cli("compare", path, "--pairs", "all", "--markdown", tmp_path / "table.md")
    for shown in ("[red]a", "75.0%", "pass^2", "◆ 1.00", "10 / 10 / 10", "+75.0"):
        assert shown in outcome.out
    assert "\x1b" not in outcome.out
    assert "| 2 | b | 0.0% |" in (tmp_path / "table.md").read_text()


def test_a_long_table_of_pairs_is_aligned_and_stays_text(cli, tmp_path):
    runs = [run(f"[b]{i}\x1b", [1, i % 2]) for i in range(33)]
    pd.concat(runs).to_csv(path := tmp_path / "results.csv", index=False)
    outcome = cli("compare", path, "--pairs", "all")
    pairs = [line for line in outcome.out.splitlines() if line.count("[b]") == 2]
    assert len(pairs) == 33 * 32 // 2
    assert len({line.rindex("[b]") for line in pairs}) == 1
    assert "\x1b" not in outcome.out


@pytest.mark.parametrize(
    "name",
    [
        "a|b \\| `c` *d* __e__ ~~f~~ $g$",
        "<img src=x> &amp; [a](http://b.example) ![c](d) www.example.com",
        "# title",
        "- item",
        "---",
        "12. item",
        "> quote",
        "django__django-11099",
    ],
)
def test_users_text_stays_text_in_markdown(name):
    document = to_markdown([Heading(name), name, Bullets([name]), Grid([name], [[name]])])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(document)
    found = [[(part.type, part.content) for part in t.children] for t in tokens if t.children]
    assert found == [[("text", name)]] * 5


def test_names_neither_ping_people_nor_break_xml():
    name = "@team #12\n<b>\x01\uffff"
    gate = suffice.gate(table(run(name, [1]), run("old", [1])), name, "old")
    assert "@team" not in summary_markdown(gate)
    assert "#12" not in summary_markdown(gate)
    assert "<b>" in ElementTree.fromstring(junit_xml(gate))[0].get("name")


def test_a_summary_fits_a_pull_request_comment():
    groups = [f"group {number % 200}" for number in range(5000)]
    attempts = table(run("new", [0] * 5000, group=groups), run("old", [1] * 5000, group=groups))
    gate = suffice.gate(attempts, "new", "old", regression_tasks=attempts.task_labels)
    assert len(summary_markdown(gate)) < 10_000


def test_every_interface_gives_the_same_result(cli, client, server):
    attempts = suffice.read(EXAMPLE)
    dataset = client.datasets.create(attempts).id
    for arguments, local, remote in [
        (["compare"], suffice.leaderboard(attempts), client.comparisons.leaderboard(dataset)),
        (
            ["compare", *FLAGS, "--bootstrap"],
            suffice.compare(attempts, **NAMES, bootstrap=True),
            client.comparisons.compare(dataset, **NAMES, bootstrap=True),
        ),
        (["gate", *FLAGS], suffice.gate(attempts, **NAMES), client.gates.create(dataset, **NAMES)),
    ]:
        sources = (
            [EXAMPLE],
            [EXAMPLE, "--server", server],
            ["--server", server, "--dataset", dataset],
        )
        printed = [cli(*arguments, *source, "--json").out for source in sources]
        for result in (remote, *map(type(local).model_validate_json, printed)):
            assert result.model_dump(exclude=STAMP) == local.model_dump(exclude=STAMP)


def test_the_client_reads_stored_gates_and_prices(client, results):
    attempts = suffice.read(results(5, 25, input_tokens=1000, output_tokens=500))
    dataset = client.datasets.create(attempts).id
    prices = client.comparisons.add_prices(PRICES | {"version": dataset})
    assert client.comparisons.get_prices(dataset) == next(client.comparisons.list_prices())
    with pytest.raises(ConflictError, match="new version"):
        client.comparisons.add_prices(prices.model_copy(update={"currency": "EUR"}))

    gate = client.gates.create(dataset, "new", "old", prices=dataset, max_cost_per_task=1)
    assert (gate.conditions[1].value, gate.config.prices) == (pytest.approx(0.006), prices)
    assert client.gates.get(gate.id) == gate
    assert [one.id for one in client.gates.list(dataset, outcome="fail")] == [gate.id]
    assert list(client.gates.list(dataset, outcome="pass")) == []
    assert client.gates.summary(gate.id) == summary_markdown(gate)
    assert client.gates.junit(gate.id) == junit_xml(gate)
    assert f"Gate: {gate.id}" in client.gates.audit(gate.id)


def test_a_decision_cannot_be_changed_and_outlives_its_dataset(api, upload, database):
    dataset = upload()
    created = api.post(f"/v1/datasets/{dataset}/gates", json=NAMES)
    url = created.headers["Location"]
    assert (created.status_code, created.json()["outcome"]) == (201, "pass")
    assert {api.request(method, url).status_code for method in ("PUT", "PATCH", "DELETE")} == {405}
    for change in (
        "UPDATE gates SET outcome = 'fail'",
        "DELETE FROM gates",
        "TRUNCATE price_tables",
    ):
        with pytest.raises(exc.IntegrityError, match="cannot be"), database.transaction() as db:
            db.execute(text(change))
    assert api.delete(f"/v1/datasets/{dataset}").status_code == 204
    assert api.get(url).json() == created.json()
    assert api.get(f"{url}/audit").headers["Content-Type"].startswith("text/markdown")


def test_routes_refuse_bad_requests_and_store_nothing(api, upload):
    url = f"/v1/datasets/{upload()}"
    assert [api.post("/v1/prices", json=PRICES).status_code for _ in range(2)] == [201, 201]
    for route, body, status, message in [
        (f"{url}/gates", NAMES | {"candidate": "yew"}, 422, "The nearest are"),
        (f"{url}/gates", NAMES | {"margin": 1}, 422, "margin: unknown key"),
        (f"{url}/gates", NAMES | {"prices": "v2"}, 422, "no table has the version"),
        (f"{url}/gates", NAMES | {"prices": PRICES | {"currency": "EUR"}}, 409, "other prices"),
        (f"{url}/comparisons", {"candidate": "a"}, 422, "baseline"),
        ("/v1/datasets/none/leaderboard", None, 404, "No dataset"),
    ]:
        reply = api.post(route, json=body)
        assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text
    assert api.get("/v1/gates").json()["items"] == []
    assert api.get("/v1/gates/none/junit").status_code == 404


def test_a_viewer_may_ask_but_only_a_runner_decides(api, upload, as_role):
    url = f"/v1/datasets/{upload()}"
    viewer, runner = as_role("viewer"), as_role("runner")
    assert len(api.post(f"{url}/leaderboard", headers=viewer).json()["systems"]) == 16
    assert "Audit report" in api.post(f"{url}/comparisons/audit", json=NAMES, headers=viewer).text
    assert api.post(f"{url}/gates", json=NAMES, headers=viewer).status_code == 403
    assert api.post("/v1/prices", json=PRICES, headers=viewer).status_code == 403
    assert api.post(f"{url}/gates", json=NAMES, headers=runner).json()["created_by"] == "a runner"


def test_the_example_gate_passes_all_five_conditions(cli):
    folder = EXAMPLE.parent / "release"
    names = ["--candidate", "synthetic-v2", "--baseline", "synthetic-v1"]
    files = ["--config", folder / "gate.json", "--prices", folder / "prices.json"]
    outcome = cli("gate", folder / "results.csv", *names, *files, "--json")
    assert [one["outcome"] for one in json.loads(outcome.out)["conditions"]] == ["pass"] * 5
