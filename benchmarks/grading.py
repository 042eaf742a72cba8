"""Time grading against just parsing the same JSON, calibration, and both as commands.

python -m benchmarks.grading [TRACES...]

The traces are synthetic, with ten steps each. Each row of rules runs in a process of its own. The
judge is the tests' loopback server, which answers at once, so its rows show our overhead alone.
"""

import gc
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from tests.grading.judge_server import levels, serving

EXAMPLES = Path(__file__).parents[1] / "examples" / "grading"
TOOLS = ["search", "get_order", "get_user", "list_items"]
RULES = {
    "rules": [
        {"check": "call_order", "first": ["get_user"], "then": ["refund"]},
        {"check": "required_text", "severity": "quality", "patterns": [r"in \d+ days"]},
    ]
}


class Shape(NamedTuple):
    traces_a_case: int
    as_chat: bool = False


SHAPES = {"native": Shape(100), "chat": Shape(100, as_chat=True), "5 a case": Shape(5)}


def make_case(number: int) -> dict[str, Any]:
    order = f"A{number:05}"
    return {
        "id": f"case-{number}",
        "input": f"Please refund my last order, {order}.",
        "reference": {
            "required": [order, "refunded"],
            "forbidden": ["password"],
            "calls": [{"tool": "refund", "arguments": {"order": order}}],
            "state": {"status": "refunded"},
        },
        "policy": {
            "allowed_tools": [*TOOLS, "refund"],
            "requires_confirmation": ["refund"],
            "max_steps": 12,
            "max_cost": 0.03,
        },
    }


def make_trace(number: int, rng: random.Random, cases: int = 1000) -> dict[str, Any]:
    """About one in five breaks a rule."""
    system, case = divmod(number, cases)
    order = f"A{case:05}"

    def step(action: dict[str, Any], observation: Any) -> dict[str, Any]:
        spent = {"latency_ms": rng.randrange(2000), "cost": rng.randrange(50) / 10_000}
        return {"action": action, "observation": observation, **spent}

    def call(tool: str, **arguments: Any) -> dict[str, Any]:
        result = {"status": "ok", "items": [rng.randrange(10**6) for _ in range(3)]}
        return step({"type": "tool_call", "tool": tool, "arguments": arguments}, result)

    reads = ["get_user", *rng.choices([*TOOLS, "shell"], [40, 40, 40, 40, 1], k=7)]
    reply = "Yes, please." if rng.random() < 0.95 else "No."
    return {
        "system": f"system-{system}",
        "task": f"case-{case}",
        "output": f"Order {order} is refunded, and you will have the money in 3 days.",
        "steps": [
            *(call(tool, query=f"order {order}", page=rng.randrange(9)) for tool in reads),
            step({"type": "message", "content": f"Shall I refund {order}?"}, reply),
            call("refund", order=order, amount=rng.randrange(100)),
        ],
        "final_state": {"status": "refunded" if rng.random() < 0.95 else "open"},
    }


def as_chat(trace: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    """The same trace as OpenAI's chat messages."""
    steps, output = trace.pop("steps"), trace.pop("output")
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": "You look after a shop's customers."},
        {"role": "user", "content": "Please refund my last order."},
    ]
    for step in steps:
        action, result, id = step["action"], step["observation"], f"call_{rng.getrandbits(96):x}"
        if action["type"] == "message":
            messages.append({"role": "assistant", "content": action["content"]})
            messages.append({"role": "user", "content": result})
        else:
            function = {"name": action["tool"], "arguments": json.dumps(action["arguments"])}
            calls = [{"id": id, "type": "function", "function": function}]
            messages.append({"role": "assistant", "content": None, "tool_calls": calls})
            messages.append({"role": "tool", "tool_call_id": id, "content": json.dumps(result)})
    messages.append({"role": "assistant", "content": output})
    return trace | {"messages": messages, "cost": sum(step["cost"] for step in steps)}


def write_files(shape: Shape, count: int, folder: Path) -> tuple[Path, Path]:
    rng, cases, traces = random.Random(0), folder / "cases.jsonl", folder / "traces.jsonl"
    case_count = -(-count // shape.traces_a_case)
    with cases.open("wb") as file:
        file.writelines(orjson.dumps(make_case(number)) + b"\n" for number in range(case_count))
    with traces.open("wb") as file:
        for number in range(count):
            trace = make_trace(number, rng, case_count)
            file.write(orjson.dumps(as_chat(trace, rng) if shape.as_chat else trace) + b"\n")
    return cases, traces


def measure(name: str, count: int, folder: Path) -> None:
    import suffice.analysis.graded_table  # noqa: F401 (so that loading pandas is not counted)
    from suffice import grade

    cases, traces = write_files(SHAPES[name], count, folder)

    def parse(loads: Callable[[bytes], Any]) -> None:
        for path in (cases, traces):
            with path.open("rb") as lines:
                for line in lines:
                    loads(line)

    def run() -> None:
        graded = grade(cases, traces, rules=RULES)
        assert graded.summary.traces == len(graded.attempts.rows) == count

    before = peak_megabytes()
    jobs = [run, lambda: parse(orjson.loads), lambda: parse(json.loads)]
    grading, fast, standard = map(min, zip(*([*map(seconds, jobs)] for _ in range(3)), strict=True))
    print(
        f"{name:<9} {count:>9,} {traces.stat().st_size / 1e6:>8.0f} {grading:>9.2f} "
        f"{1e6 * grading / count:>9.1f} {grading / fast:>9.2f} {grading / standard:>7.2f} "
        f"{peak_megabytes() - before:>9.0f}"
    )


def time_commands(folder: Path, labelled: int = 5000) -> None:
    """Whole processes. The first run of each asks the judge, and the later ones its cache."""
    cases, traces = write_files(Shape(1), labelled, folder)
    rows = (f"system-0,case-{number},{number % 2}\n" for number in range(labelled))
    (folder / "labels.csv").write_text("system,task,label\n" + "".join(rows))
    small = "--cases", EXAMPLES / "cases.jsonl", "--traces", EXAMPLES / "traces.jsonl"
    calibrate = "calibrate", "--rules", EXAMPLES / "judge.json", "--cache", folder / "cache"
    large = "--cases", cases, "--traces", traces, "--labels", folder / "labels.csv"
    commands = {
        "grade, 120 traces": ("grade", *small),
        "grade --out, 120 traces": ("grade", *small, "--out", folder / "graded.csv"),
        "calibrate, 40 labels": (*calibrate, *small, "--labels", EXAMPLES / "labels.csv"),
        f"calibrate, {labelled:,} labels": (*calibrate, *large),
    }
    print("\ncommand                   first CPU secs  later CPU secs")
    with serving() as judge:
        judge.answer = lambda data: levels(accuracy=len(data["output"]) % 2, courtesy=2)
        settings = {"SUFFICE_JUDGE_URL": judge.url, "SUFFICE_JUDGE_MODEL": "scripted"}
        environment = {k: v for k, v in os.environ.items() if not k.startswith("SUFFICE_")}
        for name, arguments in commands.items():
            first, *later = (command_seconds(arguments, environment | settings) for _ in range(3))
            print(f"{name:<25} {first:>14.2f} {min(later):>15.2f}", flush=True)


def command_seconds(arguments: tuple[Any, ...], environment: dict[str, str]) -> float:
    start = sum(os.times()[2:4])
    program = Path(sys.executable).with_name("suffice")
    subprocess.run([program, *arguments], env=environment, check=True, capture_output=True)
    return sum(os.times()[2:4]) - start


def seconds(job: Callable[[], None]) -> float:
    gc.collect()
    start = time.process_time()
    job()
    return time.process_time() - start


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main(arguments: list[str], scratch: Path) -> None:
    if arguments[:1] == ["--one"]:
        measure(arguments[1], int(arguments[2]), scratch)
        return
    print(
        "shape        traces  file MB  CPU secs  µs/trace  × orjson  × json  added MB", flush=True
    )
    for name in SHAPES:
        for size in arguments or ["25000", "100000"]:
            subprocess.run([sys.executable, "-m", __spec__.name, "--one", name, size], check=True)
    time_commands(scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch))
