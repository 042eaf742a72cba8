"""Any input gives attempts or a clean error, and attempts don't depend on how they came."""

import copy
import json
from contextlib import suppress

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import suffice
from suffice.attempts.parquet import pack, unpack
from suffice.render.export import to_csv, to_parquet
from tests.readers import test_harnesses as harnesses
from tests.readers.files import read, upload, uploads, zipped
from tests.readers.test_tables import SAVED
from tests.readers.test_task_lists import DETAILS, SOLVED, TASKS, report

NAMES = st.text(min_size=1, max_size=4).map(lambda text: f"{text}x") | st.sampled_from(
    ["NA", "01", "1", "=a", "'+b"]
)
ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "system": st.sampled_from("AB") | NAMES,
            "task": st.sampled_from("tu") | NAMES,
            "score": st.floats(0, 1),
            "cost": st.none() | st.floats(0, 1e9),
            "note": st.text(max_size=4),
        }
    ),
    min_size=1,
    max_size=10,
)
WORDS = "system task score group trial benchmark date cost error status model id metric key"
WORDS += " A t 1 0 0,5 1.234 50% pass inf Total 1/2/2025"
CELLS = st.sampled_from([*WORDS.split(), "", " ", '"', "'="]) | st.text(max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CELLS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(CELLS, inner, max_size=4),
    max_leaves=12,
)
HARNESS_FILES = [
    harnesses.TAU,
    harnesses.APPWORLD,
    harnesses.LM_EVAL,
    harnesses.HELM,
    {"a.json": harnesses.tau2(1), "b.json": harnesses.tau2(0, temperature=1)},
    {
        "a/result.json": harnesses.harbor_job({"1": ["a__1"]}),
        "a/a__1/result.json": harnesses.harbor_trial("a", "a__1", 1),
    },
    {"a/results.json": harnesses.terminal(True, None)},
    {"a.json": {"results": {"results": harnesses.PROMPTFOO}}},
    {
        "a.json": {
            "eval": {"task": "t", "model": "m"},
            "samples": [
                {"id": 1, "epoch": 1, "metadata": {"repo": "r"}, "scores": {"s": {"value": "C"}}}
            ],
        }
    },
    SOLVED | {"C.json": DETAILS, "D.json": report(TASKS)},
]
MANY = settings(max_examples=100)


def reads_or_refuses(source, **options):
    with suppress(suffice.InputError):
        attempts = suffice.read(source, **options)
        assert attempts.rows["score"].dropna().between(0, 1).all()
        assert json.loads(suffice.check(attempts).model_dump_json())["systems"]
        assert unpack(pack(attempts)).content_hash == attempts.content_hash


@given(ROWS, st.randoms())
def test_order_and_format_change_nothing(rows, random):
    attempts = suffice.read(pd.DataFrame(rows))
    random.shuffle(rows)
    for content in (json.dumps(rows), to_csv(attempts), to_parquet(attempts)):
        assert read(content).content_hash == attempts.content_hash


@MANY
@given(st.data(), st.integers(1, 5), st.sampled_from(",;\t|"))
def test_any_grid(data, width, separator):
    row = st.lists(CELLS, min_size=width, max_size=width)
    header = data.draw(st.permutations(["system", "task", "score", "group", "date"]) | row)[:width]
    rows = data.draw(st.lists(row, max_size=4))
    file = upload("\n".join(separator.join(cells) for cells in [header, *rows]))
    reads_or_refuses(file)
    reads_or_refuses(pd.DataFrame(rows, columns=header))
    reads_or_refuses(upload("system,task,score\nA,t,1"), tasks=file)


@MANY
@given(VALUES | st.lists(st.fixed_dictionaries(dict.fromkeys(["task", "score", "date"], VALUES))))
def test_any_json(document):
    file = upload(json.dumps(document), "a.json")
    reads_or_refuses(file)
    reads_or_refuses(upload("system,task,score\nA,t,1"), tasks=file)


@MANY
@given(st.sampled_from([*SAVED.values(), zipped(SOLVED)]), st.data())
def test_any_damage_to_a_file(saved, data):
    content = upload(saved).content
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 8, len(content)]))
    reads_or_refuses(upload(content[:start] + data.draw(st.binary(max_size=8)) + content[end:]))


@MANY
@given(st.sampled_from(HARNESS_FILES), st.data())
def test_any_change_to_a_harness_file(files, data):
    holder = files = copy.deepcopy(files)
    key = data.draw(st.sampled_from(list(files)))
    while isinstance(inner := holder[key], dict | list) and inner and data.draw(st.integers(0, 5)):
        holder = inner
        key = data.draw(
            st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner)))
        )
    holder[key] = data.draw(VALUES)
    reads_or_refuses(uploads(files))
