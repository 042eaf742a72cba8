"""Folders, archives and limits."""

import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

import suffice
from suffice import limits
from suffice.errors import LimitError
from suffice.readers import archives, files, walk
from tests.readers.files import (
    CLEAN,
    check,
    long_table,
    read,
    refusal,
    scores,
    upload,
    workbook,
    zipped,
)

TREE = {
    "A/results.csv": "task,score\nt1,1\nt2,0\n",
    "B/results.json": '[{"task": "t1", "score": 1}, {"task": "t2", "score": 1}]',
    "README.md": "# Results",
    "A/config.json": '{"seed": 1} // a comment',
    "leaderboard.csv": "model,rate,tasks\nA,0.5,2\nB,1,2\n",
    "data/questions.csv": "id,question,answer\n1,Why?,2\n",
    "data/tasks.csv": "task,weight\nt1,1\nt2,0.5\n",
    "__MACOSX/A/._results.csv": "\0\5",
}


def tarred(tree, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, text in tree.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
        link = tarfile.TarInfo("link.csv")
        link.type, link.linkname = tarfile.SYMTYPE, "A/results.csv"
        archive.addfile(link)
    return packed.getvalue()


@pytest.mark.parametrize(
    "packed",
    [
        zipped(TREE),
        tarred(TREE),
        tarred(TREE, "w"),
        lzma.compress(tarred(TREE, "w")),
        zipped({"inner.tgz": tarred(TREE)}),
    ],
    ids=["zip", "tar.gz", "tar", "tar.xz", "nested"],
)
def test_an_archive_is_read_as_its_folder_is(packed, tmp_path):
    for name, text in TREE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    folder, archive = suffice.read([tmp_path, tmp_path / "A"]), read({"all": packed})
    assert folder.content_hash == archive.content_hash
    assert folder.systems == ["A", "B"]
    skipped = [one.name.rpartition("/")[2] for one in archive.origin.skipped]
    assert sorted(skipped) == [
        "README.md",
        "config.json",
        "leaderboard.csv",
        "questions.csv",
        "tasks.csv",
    ]


def test_a_folder_of_transcripts_is_skipped_whole(tmp_path):
    (agent := tmp_path / "t__aaaaaaa" / "agent").mkdir(parents=True)
    for path in (agent / "a.csv", agent / "b.csv", tmp_path / "A.csv"):
        path.write_text(TREE["A/results.csv"])
    attempts = suffice.read(tmp_path)
    assert (attempts.systems, [one.name for one in attempts.origin.skipped]) == (
        ["A"],
        [str(agent)],
    )


def test_a_broken_result_file_among_good_ones_is_refused_not_skipped():
    assert "B/results.json" in refusal(TREE | {"B/results.json": TREE["B/results.json"][:-5]})
    assert "A/results.csv, row 2" in refusal(TREE | {"A/results.csv": "task,score\nt1,7\n"})


def test_uploads_with_one_name_are_different_systems():
    twins = [upload({"t": {"resolved": verdict}}, "results.json") for verdict in (True, False)]
    found = {one.name: one.score for one in suffice.check(twins).systems}
    assert found == {"results": 1, "results (2)": 0}


def test_nothing_to_read(tmp_path):
    assert "None of the 2 files" in refusal({"a/README.md": "x", "b.csv": "system,task\nA,t\n"})
    for source, cause in (
        (tmp_path, "no files"),
        (tmp_path / "absent", "No such file"),
        (7, "int"),
    ):
        with pytest.raises(suffice.InputError, match=cause):
            suffice.read(source)


def test_systems_are_named_by_their_name_file_or_folder():
    tree = {name: text for name, text in TREE.items() if "results" in name}
    names = {"A": "first", "B/results.json": "second"}
    assert scores(tree, names=names) == {"first": 0.5, "second": 1}
    assert scores(tree, names={"A": "both", "B": "both"}) == {"both": 0.75}
    assert read(CLEAN, names={"Bo": "Zoë", "Zoë": "Bo"}).rows["cost"][0] == 1234.5
    assert "'Bob' is not a system" in refusal(CLEAN, names={"Bob": "x"})


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_names_in_an_archive_are_never_written(pack, tmp_path, monkeypatch):
    (tmp_path / "inside").mkdir()
    monkeypatch.chdir(tmp_path / "inside")
    tree = {"../A.csv": TREE["A/results.csv"], f"{tmp_path}/B.csv": TREE["A/results.csv"]}
    assert read({"all": pack(tree)}).systems == ["A", "B"]
    assert [path.name for path in tmp_path.rglob("*")] == ["inside"]


def test_a_tar_cut_between_members_is_refused():
    assert "cut off" in refusal({"all.tar": tarred(TREE, "w")[:1024]})


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda data: zipped({"a.csv": data}),
        lambda data: zipped({"a.gz": gzip.compress(data)}),
    ],
)
def test_an_archive_that_grows_too_much_is_refused(pack, monkeypatch):
    packed = pack(b"system,task,score\n" + b"A,t,1\n" * 500_000)
    monkeypatch.setattr(archives, "FREE_BYTES", 2**20)
    with pytest.raises(LimitError, match="200 times its size"):
        read({"all": packed})
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**19)
    with pytest.raises(LimitError, match="unpacks to more than the limit"):
        read({"all": packed})


def test_archives_that_cannot_be_bounded_are_refused():
    nested = CLEAN.encode()
    for _ in range(walk.MAX_NESTING + 1):
        nested = gzip.compress(nested)
    assert "nested archives" in refusal(nested)
    assert "bzip2" in refusal(zipped({"a.csv": CLEAN}, zipfile.ZIP_BZIP2))


def test_a_workbook_cannot_be_larger_in_memory_than_its_limits():
    with zipfile.ZipFile(io.BytesIO(workbook(A=[["task", "score"], ["t", 1]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    far_off = parts | {sheet: parts[sheet].replace(b'r="B2"', b'r="XFD1048576"')}
    assert "cells" in refusal(zipped(far_off))
    repeated = b'<row><c t="s"><v>0</v></c></row>' * 1000 + b"</sheetData>"
    parts[sheet] = parts[sheet].replace(b"</sheetData>", repeated)
    parts["xl/sharedStrings.xml"] = b"<sst><si><t>" + b"x" * 2**20 + b"</t></si></sst>"
    assert "for a workbook" in refusal(zipped(parts))


@pytest.mark.parametrize(
    ("module", "limit", "value", "content", "cause"),
    [
        (limits, "MAX_ATTEMPTS", 5, CLEAN, "5 attempts"),
        (limits, "MAX_ATTEMPTS", 5, {"a.csv": "task,A,B,C\nt,1,1,1\nu,0,0,0\n"}, "5 attempts"),
        (limits, "MAX_CELLS", 5, CLEAN, "5 cells"),
        (files, "MAX_FILE_BYTES", 50, CLEAN, "for one file"),
        (files, "MAX_JSON_VALUES", 4, TREE["B/results.json"], "values in one JSON"),
        (files, "MAX_FILES", 3, zipped(TREE), "more files than"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_each_limit_is_refused(module, limit, value, content, cause, monkeypatch):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(LimitError, match=cause):
        read(content)


def test_the_most_systems_are_read_and_one_more_is_refused():
    rows = [f"s{i},t,1" for i in range(limits.MAX_SYSTEMS + 1)]
    assert len(check(long_table(*rows[1:])).systems) == limits.MAX_SYSTEMS
    assert "2,001 systems" in refusal(long_table(*rows))


def test_blank_lines_under_a_wide_header_are_refused_before_they_become_cells():
    header = ",".join(["task", *map(str, range(5000))])
    assert "cells" in refusal(header + "\n" * 100_000)
