import json

import pytest

from suffice.store import datasets
from tests.service.samples import assert_problem, count_rows, post_report, table

AWKWARD = (
    'system,task,group,score,cost,date,error,Note "1"\n'
    '"a ""b"", c\\",001,g,0.1,1.5,2026-01-02,false,"two\nlines\\N"\n'
    "NA,\\.,g,,,,true,é\n"
)


def add_version(api, id, content, **fields):
    files = {"file": ("more.csv", content)}
    return api.post(f"/v1/datasets/{id}/versions", files=files, data=fields)


def test_attempts_are_rows_that_sql_can_read(upload, database):
    upload(AWKWARD)
    with database.connect() as connection:
        query = "SELECT system, task, score, cost, date::text, error, tags FROM attempts"
        rows = connection.execute(query).fetchall()
        tasks = connection.execute('SELECT task, "group" FROM tasks').fetchall()
    tag = 'Note "1"'
    assert rows == [
        ("NA", "\\.", None, None, None, True, {tag: "é"}),
        ('a "b", c\\', "001", 0.1, 1.5, "2026-01-02 00:00:00", False, {tag: "two\nlines\\N"}),
    ]
    assert tasks == [("001", "g"), ("\\.", "g")]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_reads_back_to_the_same_hash(api, upload, format):
    id = upload(AWKWARD)
    datasets._loaded.drop(id)
    exported = api.get(f"/v1/datasets/{id}/export", params={"format": format})
    again = api.post("/v1/datasets", files={"file": (f"x.{format}", exported.content)})
    assert again.json()["content_hash"] == api.get(f"/v1/datasets/{id}").json()["content_hash"]


def test_a_version_adds_and_replaces_systems_and_leaves_its_parent_alone(api, upload):
    first = upload(table(), name="nightly")
    before = api.get(f"/v1/datasets/{first}").json()
    more = table(1, seed=5) + "\n" + table(1, prefix="new").partition("\n")[2]
    reply = add_version(api, first, more)
    second = reply.json()
    assert (reply.status_code, second["name"], second["parent_id"]) == (201, "nightly", first)
    assert [system["name"] for system in second["systems"]] == ["new0", "s0", "s1", "s2", "s3"]
    assert api.get(f"/v1/datasets/{first}").json() == before

    diff = api.get(reply.headers["location"] + "/diff").json()
    assert diff["systems_added"] == ["new0"]
    assert [change["name"] for change in diff["systems_changed"]] == ["s0"]
    backwards = api.get(f"/v1/datasets/{first}/diff", params={"against": second["id"]})
    assert backwards.json()["systems_removed"] == ["new0"]
    assert_problem(api.get(f"/v1/datasets/{first}/diff"), 409, "no parent")

    upload(table(), name="other")
    listed = api.get("/v1/datasets", params={"name": "nightly"}).json()["items"]
    assert [version["id"] for version in listed] == [second["id"], first]


def test_deleting_removes_every_trace_but_spares_later_versions(api, run_jobs, database):
    first = post_report(api, headers={"Idempotency-Key": "k"}).json()["dataset_id"]
    run_jobs()
    second = add_version(api, first, table(1, prefix="new")).json()["id"]
    assert api.delete(f"/v1/datasets/{first}").status_code == 204
    assert_problem(api.get(f"/v1/datasets/{first}/export"), 404)
    assert api.get(f"/v1/datasets/{second}").json()["parent_id"] is None
    assert count_rows(database, "attempts", "reports", "report_blobs", "receipts") == [200, 0, 0, 0]
    api.delete(f"/v1/datasets/{second}")
    assert count_rows(database, "datasets", "attempts", "tasks") == [0, 0, 0]


def test_the_line_of_versions_closes_over_a_deleted_one(api, upload):
    first = upload(table())
    middle = add_version(api, first, table(1, prefix="a")).json()["id"]
    last = add_version(api, middle, table(1, prefix="b")).json()["id"]
    api.delete(f"/v1/datasets/{middle}")
    assert api.get(f"/v1/datasets/{last}").json()["parent_id"] == first
    assert api.get(f"/v1/datasets/{last}/diff").json()["systems_added"] == ["a0", "b0"]


def test_many_files_are_named_by_their_folders_and_counted_against_the_task_list(api):
    def solved(*numbers):
        return json.dumps({"resolved": [f"a__b-{n}" for n in numbers], "no_logs": []})

    files = [
        ("file", ("runs/alpha/results/results.json", solved(1, 2))),
        ("file", ("runs/beta/results/results.json", solved(3))),
        ("tasks", ("tasks.txt", "\n".join(f"a__b-{n}" for n in range(1, 5)))),
    ]
    read = json.dumps({"names": {"beta": "renamed"}})
    dataset = api.post("/v1/datasets", files=files, data={"read": read}).json()
    assert {s["name"]: s["score"] for s in dataset["systems"]} == {"alpha": 0.5, "renamed": 0.25}
    assert dataset["name"] == "runs"


def test_text_in_the_tasks_field_is_never_a_path_on_the_server(api, tmp_path):
    (tmp_path / "tasks.txt").write_text("t0\nt1\n")
    data = {"tasks": str(tmp_path / "tasks.txt")}
    assert_problem(api.post("/v1/datasets", files={"file": ("r.csv", table())}, data=data), 422)


def test_text_that_postgres_cannot_hold_is_refused(api, database):
    files = {"file": ("r.csv", table())}
    assert_problem(api.post("/v1/datasets", files=files, data={"name": "a\0b"}), 422)
    assert_problem(api.get("/v1/datasets", params={"name": "a\0b"}), 422)
    assert_problem(api.get("/v1/datasets/a%00b"), 404)
    assert count_rows(database, "datasets") == [0]


def test_an_upload_past_the_limit_is_refused_however_it_is_sent(make_api, database):
    api = make_api(max_upload_bytes=1000)
    request = api.build_request("POST", "/v1/datasets", files={"file": ("r.csv", table())})
    assert_problem(api.send(request), 413, "1,000 bytes")
    headers = {"Content-Type": request.headers["content-type"]}
    chunked = api.post("/v1/datasets", content=iter([request.read()]), headers=headers)
    assert_problem(chunked, 413, "1,000 bytes")
    assert count_rows(database, "datasets") == [0]


def test_a_form_cut_off_in_its_last_file_stores_none_of_them(api, database):
    files = [("file", ("a.csv", table())), ("file", ("b.csv", table(prefix="new")))]
    request = api.build_request("POST", "/v1/datasets", files=files)
    headers = {"Content-Type": request.headers["content-type"]}
    cut = api.post("/v1/datasets", content=request.read()[:-200], headers=headers)
    assert_problem(cut, 400, "cut off")
    assert count_rows(database, "datasets") == [0]


def test_a_request_with_no_file_is_told_how_to_send_one(api):
    assert_problem(api.post("/v1/datasets", json={}), 422, "file: it is required", "-F file=@")
    as_text = api.post("/v1/datasets", files={"file": (None, "results.csv")})
    assert_problem(as_text, 422, "file: it is text", "add the @")
