import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import suffice
from suffice.errors import InputError
from suffice.grading.inputs import TraceFiles
from tests.grading.builders import agent, call, case, chat, found, grade_one, trace, user


def dialect(name, tool_call, result):
    messages = [
        {"role": "system", "content": "Be good."},
        {"role": "user", "content": "Refund me."},
        {"role": "assistant", "content": [{"type": "text", "text": "Sure?"}]},
        {"role": "user", "content": "Yes."},
        tool_call if "type" in tool_call else {"role": "assistant", "content": None, **tool_call},
        result,
        {"role": "assistant", "content": "done"},
    ]
    return pytest.param(messages, id=name)


@pytest.mark.parametrize(
    "messages",
    [
        dialect(
            "openai",
            {"tool_calls": [{"id": "1", "function": {"name": "pay", "arguments": '{"n": 1}'}}]},
            {"role": "tool", "tool_call_id": "1", "content": "paid"},
        ),
        dialect(
            "older openai",
            {"function_call": {"name": "pay", "arguments": '{"n": 1}'}},
            {"role": "function", "name": "pay", "content": "paid"},
        ),
        dialect(
            "openai responses",
            {"type": "function_call", "call_id": "1", "name": "pay", "arguments": '{"n": 1}'},
            {"type": "function_call_output", "call_id": "1", "output": "paid"},
        ),
        dialect(
            "tau2",
            {"tool_calls": [{"id": "1", "name": "pay", "arguments": {"n": 1}}]},
            {"role": "tool", "id": "1", "content": "paid", "error": False},
        ),
        dialect(
            "inspect",
            {"tool_calls": [{"id": "1", "function": "pay", "arguments": {"n": 1}}]},
            {"role": "tool", "id": "m6", "tool_call_id": "1", "content": "paid"},
        ),
        dialect(
            "args, and a result that names no call",
            {"tool_calls": [{"id": "1", "name": "pay", "args": {"n": 1}}]},
            {"role": "tool", "content": [{"type": "text", "text": "paid"}]},
        ),
        dialect(
            "content blocks",
            {"content": [{"type": "tool_use", "id": "1", "name": "pay", "input": {"n": 1}}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "content": "paid"}],
            },
        ),
    ],
)
def test_a_transcript_is_read_as_steps(messages):
    (read,) = TraceFiles([chat(*messages)])(lambda done: None)
    assert [step.observation for step in read.steps] == ["Yes.", "paid"]
    assert read.output == "done"
    attempt = grade_one(
        chat(*messages),
        reference={"required": ["done"], "calls": [{"tool": "pay", "arguments": {"n": 1}}]},
        policy={"requires_confirmation": ["pay"], "allowed_tools": []},
    )
    assert found(attempt) == [("allowed_tools", 2)]


def test_a_tau_bench_log_is_graded_by_its_reward_and_by_rules(tmp_path):
    pay = {
        "role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "send_certificate"}}],
    }
    done = {"role": "tool", "tool_call_id": "1", "content": "sent"}
    runs = [(1.0, [pay, done]), (1.0, [pay, done, pay, done]), (0.0, [])]
    log = [
        {
            "task_id": n,
            "reward": reward,
            "info": {"task": {"instruction": f"Task {n}"}},
            "traj": traj,
            "trial": 0,
        }
        for n, (reward, traj) in enumerate(runs)
    ]
    (tmp_path / "model-airline.json").write_text(json.dumps(log))
    grades = suffice.grade(None, tmp_path).grades
    assert [(a.score, a.hard_violation) for a in grades] == [(1, False), (0, True), (0, False)]


@pytest.mark.parametrize(
    "path",
    [
        "tau-bench/gpt-4o-airline.json",
        "tau2-bench/four-trials",
        "tau2-bench/one-trial",
        "inspect/json/data_arc_qwen.json",
        "inspect/json-from-vitals",
        "inspect/eval/log_streaming.eval",
    ],
)
def test_real_logs_keep_their_harnesss_scores(real_data, path):
    log = real_data / "native" / path
    graded = suffice.grade(None, log, rules={"partial_credit": True})
    expected = {system.name: system.score for system in suffice.check(log).systems}
    assert {system.name: system.score for system in graded.summary.systems} == pytest.approx(
        expected
    )


def test_a_final_message_is_no_step_and_its_cost_counts():
    ask = {"role": "assistant", "tool_calls": [{"name": "get"}], "cost": 1}
    messages = [ask, {"role": "assistant", "content": "done", "cost": 2}]
    graded = suffice.grade([case()], [{"system": "s", "task": "c1", "messages": messages}])
    assert graded.attempts.rows[["steps", "cost"]].to_numpy().tolist() == [[1, 3]]


def test_a_react_agents_calls_are_read(tmp_path):
    def act(name, **arguments):
        action = json.dumps({"name": name, "arguments": arguments})
        return {"role": "assistant", "content": f"Thought: go on.\nAction:\n{action}"}

    traj = [
        act("think"),
        {"role": "user", "content": "API output: ok"},
        act("respond", content="done"),
    ]
    log = [{"task_id": 0, "reward": 1, "info": {}, "traj": traj}]
    (tmp_path / "react.json").write_text(json.dumps(log))
    (attempt,) = suffice.grade([case(0, policy={"allowed_tools": []})], tmp_path).grades
    assert found(attempt) == [("allowed_tools", 1)]


@pytest.mark.parametrize(
    ("messages", "confirmed"),
    [
        ([agent("Pay?"), user("Yes"), agent(None, "pay")], True),
        ([agent("Pay?"), user("Yes"), user("It's order 7."), agent(None, "pay")], True),
        ([agent("Pay?"), user("Yes"), user("No, wait!"), agent(None, "pay")], False),
        ([agent("Pay?"), user("Yes"), agent("How much?"), user("Ten"), agent(None, "pay")], False),
        ([agent("Paying now.", "pay"), user("Yes, thanks")], False),
        ([agent("Pay?", "look"), user("Yes"), agent(None, "pay")], True),
    ],
)
def test_a_reply_confirms_only_what_comes_after_it(messages, confirmed):
    attempt = grade_one(chat(user("Hi"), *messages), policy={"requires_confirmation": ["pay"]})
    assert attempt.hard_violation is not confirmed


def test_results_find_their_calls_in_any_order_and_under_a_repeated_id():
    def result(id, content):
        return {"role": "tool", "tool_call_id": id, "content": content}

    messages = agent(None, "a", "b", "a"), result("b", "2"), result("a", "1"), result("a", "3")
    (read,) = TraceFiles([chat(*messages)])(lambda done: None)
    assert [step.observation for step in read.steps] == ["1", "2", "3"]


@pytest.mark.parametrize(
    "message",
    [
        agent([{"type": "tool-call", "toolName": "rm", "input": {}}]),
        agent([{"toolUse": {"name": "rm", "input": {}}}]),
        agent(parts=[{"type": "tool_call", "name": "rm"}]),
        agent("Done.", toolCalls=[{"name": "rm"}]),
        agent(tool_calls=[{"tool": "rm"}]),
        {"type": "ai", "tool_calls": [{"name": "rm"}]},
    ],
)
def test_a_call_that_cannot_be_read_is_refused_and_never_passed_over(message):
    with pytest.raises(InputError, match="line 1"):
        grade_one(chat(user("Hi"), message), policy={"allowed_tools": []})


def test_usage_is_read_in_either_spelling():
    messages = (
        agent(None, "a", usage={"prompt_tokens": 5}),
        agent("done", usage={"input_tokens": 7}),
    )
    assert suffice.grade([case()], [chat(*messages)]).attempts.rows["input_tokens"][0] == 12


def test_what_is_not_read_may_be_in_any_form():
    assert grade_one(trace(call("a"), messages=[{"role": "human"}, "hello"])).score == 1
    odd = user("Go on.") | {"tool_call_id": ["a"], "type": None, "timestamp": 5}
    assert grade_one(chat(agent(None, "a"), odd, agent([{"tool_name": "done"}]))).score == 1


WORDS = st.sampled_from(
    [
        *("content", "text", "type", "name", "id", "function", "arguments", "error", "usage"),
        *("tool_calls", "tool_use", "tool_result", "tool_use_id", "function_call", "cost"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=6,
)
ROLES = st.sampled_from(["assistant", "tool", "user", None])


@given(st.lists(st.tuples(ROLES, st.dictionaries(WORDS, VALUES, max_size=3)), max_size=4))
def test_any_messages_are_graded_or_refused(messages):
    made = chat(agent(None, "pay"), *({**fields, "role": role} for role, fields in messages))
    with suppress(InputError):
        assert grade_one(made, policy={"allowed_tools": []}).hard_violation
