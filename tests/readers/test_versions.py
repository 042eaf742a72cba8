"""Adding systems, diffing versions, and exporting them."""

import csv
import io

import pytest

from suffice.analysis.summary import summarize
from suffice.analysis.versions import add_systems, diff_versions
from suffice.attempts.parquet import pack, unpack
from suffice.errors import InputError
from suffice.models.reading import ReadOptions
from suffice.readers import read_attempts
from suffice.render.export import to_csv, to_parquet
from tests.readers.files import CLEAN, long_table, read, upload, uploads
from tests.readers.test_harnesses import APPWORLD, LM_EVAL, TAU, tau2
from tests.readers.test_task_lists import DETAILS, LITE, TASKS, VERIFIED, report


def added(base, files):
    return add_systems(base, read_attempts(uploads(files), base=base))


def test_adding_a_system_gives_what_reading_all_at_once_does():
    header, *rows = CLEAN.splitlines()
    base = read(long_table(*rows[:3], header=header))
    before = base.content_hash
    assert (
        added(base, long_table(*rows[3:], header=header)).content_hash == read(CLEAN).content_hash
    )
    assert unpack(pack(base)).content_hash == before


def test_a_replaced_system_loses_its_old_rows_and_the_diff_says_what_changed():
    base = read(CLEAN)
    new = added(base, long_table("Bo,t1,1", "Bo,t2,0", "Bo,t4,1", "Cy,t1,1"))
    diff = diff_versions(base, new)
    (change,) = diff.systems_changed
    assert (diff.systems_added, diff.systems_unchanged, diff.tasks_added) == (["Cy"], 1, ["t4"])
    assert (
        change.tasks_improved,
        change.tasks_worsened,
        change.tasks_gained,
        change.tasks_lost,
    ) == (1, 1, 1, 1)
    assert summarize(new).groups == {"data": 1, "ungrouped": 1, "web": 2}
    assert "'Bo' were replaced" in " ".join(new.warnings)
    assert diff_versions(new, base).systems_removed == ["Cy"]
    assert diff_versions(base, added(base, CLEAN)).identical


def test_the_dataset_gives_the_denominator_and_the_groups():
    base = read(
        long_table(*(f"A,{task},repo,1" for task in VERIFIED), header="system,task,group,score")
    )
    summary = summarize(
        added(base, {"evaluation/verified/B/results.json": {"resolved": VERIFIED[:50]}})
    )
    assert (summary.systems[1].score, summary.groups) == (0.1, {"repo": 500})


@pytest.mark.parametrize(
    "files",
    [
        {"b.json": report(LITE)},
        {"b.json": {"resolved": LITE[:60]}},
        {"b.csv": long_table("B,x,1")},
        TAU,
    ],
)
def test_another_benchmark_cannot_be_added(files):
    with pytest.raises(InputError):
        added(read({"a.json": report(VERIFIED)}), files)


def test_what_a_client_matched_to_the_base_is_taken_as_it_is():
    base, listed = read(CLEAN), upload("task,group\nt1,moved\nx,new\ny,new\nz,new\n")
    sent = to_parquet(read_attempts(upload(long_table("Cy,x,1")), tasks=listed, base=base))
    assert summarize(added(base, sent)).groups == {"data": 1, "moved": 1, "new": 3, "web": 1}


GROUPED = "system,task,group,score"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CLEAN, long_table("Cy,t1,1", "Cy,t2,1", "Cy,t4,1")),
        (long_table("A,t1,1", "A,t2,1"), long_table("B,t1,1", "B,t2,1", "B,t3,1")),
        (long_table("A,t1,1", "A,t2,1"), long_table("B,t1,x,1", "B,t2,,1", header=GROUPED)),
    ],
)
def test_ungrouped_tasks_are_the_same_however_they_are_added(old, new):
    base, at_once = read(old), read({"old.csv": old, "new.csv": new})
    ways = [added(base, new), added(base, to_parquet(read(new))), add_systems(base, read(new))]
    assert {one.content_hash for one in ways} == {at_once.content_hash}


@pytest.mark.parametrize("send", [str, lambda text: to_parquet(read(text))])
def test_a_table_with_other_groups_is_refused_with_both_ways_on(send):
    base, text = read(CLEAN), long_table("Cy,t1,ui,1", "Cy,t2,WEB,1", header=GROUPED)
    with pytest.raises(InputError, match="'t1' is in group 'ui' here, and 'web' in the dataset"):
        added(base, send(text))
    kept = read_attempts(upload(send(text)), options=ReadOptions(columns={"group": ""}), base=base)
    assert summarize(add_systems(base, kept)).groups == {"data": 1, "web": 2}
    moved = read_attempts(upload(send(text)), tasks=upload("task,group\nt1,ui\n"), base=base)
    assert "1 of the tasks are in another group" in add_systems(base, moved).warnings[-1]


def test_results_that_replace_every_system_bring_their_groups():
    new = added(read(CLEAN), CLEAN.replace("web", "ui"))
    assert summarize(new).groups == {"data": 1, "ui": 2}


@pytest.mark.parametrize("send", [dict, lambda files: to_parquet(read(files))])
def test_a_harness_takes_the_datasets_groups_and_says_so(send):
    base = read(long_table(*(f"A,{task},lib,1" for task in TASKS), header=GROUPED))
    new = added(base, send({"B.json": DETAILS}))
    assert summarize(new).groups == {"lib": 4}
    assert "The dataset's groups are kept" in new.warnings[0]


def test_another_domain_of_a_suite_joins_the_first():
    airline, retail = ({name: TAU[name]} for name in TAU)
    assert added(read(airline), retail).content_hash == read(TAU).content_hash


@pytest.mark.parametrize("export", [to_csv, to_parquet])
@pytest.mark.parametrize(
    "files", [CLEAN, TAU, APPWORLD, LM_EVAL, {"untried.json": tau2(1)}], ids=range(5)
)
def test_an_export_reads_back_the_same(files, export):
    attempts = read(files)
    assert read(export(attempts)).content_hash == attempts.content_hash


def test_parquet_also_keeps_what_was_noticed():
    attempts = read({"a.csv": long_table("A,t,1", "A,t,0", "A,u,"), "notes.md": "Notes"})
    assert len(attempts.warnings) == 3
    assert summarize(read(to_parquet(attempts))) == summarize(attempts)


def test_no_exported_cell_is_a_formula():
    attempts = read({"a.json": [{"system": "=1+1", "task": "'-x", "score": 1, "@tag": "+y"}]})
    cells = [cell for row in csv.reader(io.StringIO(to_csv(attempts).decode())) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert read(to_csv(attempts)).content_hash == attempts.content_hash
