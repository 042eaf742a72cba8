"""Files of traces, read as a stream."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from suffice.errors import InputError, LimitError
from suffice.grading.inputs.sources import (
    Records,
    json_files,
    placed_records,
    sources_of,
    without_nulls,
)
from suffice.grading.inputs.transcript import Message, Transcript
from suffice.grading.trace import THOUGHTS, Measured, Progress, Record, Step, Trace, to_json
from suffice.readers.files import BOM, File, parse_json
from suffice.readers.transcripts import has_transcripts
from suffice.words import listing
lazy from suffice.grading.inputs.logs import logged_traces

MAX_TRACES = 2_000_000
MAX_TRACE_BYTES = 64 * 2**20
_LINES_A_REPORT = 128
_ANSWERS = {"answer", "final", "final_answer", "finish", "respond", "response", "reply"}
_NOT_CALLS = THOUGHTS | _ANSWERS | {None, "message", "text"}


class _SavedTrace(Trace, kw_only=True):
    """A trace as users save it. Decoding one checks it, and fills in what it leaves implicit."""

    steps: list[Step] = None  # type: ignore[assignment]
    messages: list[Message] | None = None

    def __post_init__(self) -> None:
        messages, self.messages, self.steps = self.messages, None, self.steps or []
        if messages and not self.steps:
            transcript = Transcript(messages)
            self.steps, output = transcript.steps, transcript.output
            self._add_up(transcript.spent)
        else:
            output = _last_answer(self.steps)
            self._add_up(self.steps)
        if self.output is None:
            self.output = output

    def _add_up(self, parts: Sequence[Measured]) -> None:
        """All in one loop, as this runs for every trace."""
        latency = inputs = outputs = cost = None
        for part in parts:
            if part.latency_ms is not None:
                latency = (latency or 0.0) + part.latency_ms
            if part.input_tokens is not None:
                inputs = (inputs or 0.0) + part.input_tokens
            if part.output_tokens is not None:
                outputs = (outputs or 0.0) + part.output_tokens
            if part.cost is not None:
                cost = (cost or 0.0) + part.cost
        self.latency_ms = latency if self.latency_ms is None else self.latency_ms
        self.input_tokens = inputs if self.input_tokens is None else self.input_tokens
        self.output_tokens = outputs if self.output_tokens is None else self.output_tokens
        self.cost = cost if self.cost is None else self.cost


def _last_answer(steps: list[Step]) -> Any:
    """It also refuses a call with no `tool`, which would pass every rule about tools."""
    answer = None
    for step in steps:
        if not (action := step.action).tool:
            if action.type not in _NOT_CALLS or action.arguments:
                raise ValueError(
                    "An action needs its tool's name in `tool`, or else the `type` message or "
                    "thought and no `arguments`"
                )
            answer = action.content if action.type in _ANSWERS else answer
    return answer


_decode = msgspec.json.Decoder(_SavedTrace).decode


class TraceFiles:
    """A TraceStream. `warnings` is filled in as it is read."""

    def __init__(self, traces: Records) -> None:
        self.sources = sources_of(traces, "traces")
        self.warnings: list[str] = []
        self._ignored: set[str] = set()

    def __call__(self, on_progress: Progress) -> Iterator[Trace]:
        self.warnings.clear()
        count = 0
        for count, trace in enumerate(chain.from_iterable(self._by_file(on_progress)), 1):
            if count > MAX_TRACES:
                raise LimitError(f"There are over {MAX_TRACES:,} traces; grade fewer at once.")
            yield trace
        if not count:
            raise InputError("There are no traces. Give JSON Lines, with one trace a line.")
        if self._ignored:
            keys = listing(sorted(key[:50] for key in self._ignored), 8)
            self.warnings.append(f"Ignored the traces' unknown keys: {keys}.")

    def _by_file(self, on_progress: Progress) -> Iterator[Iterator[Trace]]:
        has_logs = False
        for file in json_files(self.sources):
            if has_transcripts(file):
                has_logs = True
            elif file.is_json_lines:
                yield self._lines(file, on_progress)
            else:
                yield (self._trace(*placed) for placed in placed_records(file))
        if has_logs:
            yield (self._trace(*placed) for placed in logged_traces(self.sources, self.warnings))

    def _lines(self, file: File, on_progress: Progress) -> Iterator[Trace]:
        """One program writes a system's traces, so its first stands for the keys of them all."""
        size, systems = file.size, set[str | int]()
        with file.open() as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_TRACE_BYTES), b""), 1):
                if number % _LINES_A_REPORT == 1:
                    on_progress(stream.tell() / size)
                try:
                    trace: Trace | None = _decode(line)
                except ValueError, RecursionError:  # A NaN, a null, a blank or a mistake.
                    trace = None
                if not (trace and trace.steps and trace.system in systems):
                    place = f"{file.name}, line {number}"
                    if len(line) == MAX_TRACE_BYTES:
                        raise LimitError(f"{place} is past the limit of {len(line) >> 20} MiB.")
                    if not (line := line.removeprefix(BOM).strip()):
                        continue
                    trace = self._trace(place, parse_json(line, place))
                    systems.add(trace.system)
                yield trace

    def _trace(self, place: str, record: Any) -> Trace:
        """The slow way, which takes NaN and nulls, and notes the keys that it doesn't know."""
        if isinstance(record, dict) and record.get("steps"):
            record.pop("messages", None)  # They go unread, so they may be in any form.
        try:
            trace = _decode(to_json(without_nulls(record)))
            unknown = record.keys() - _SavedTrace.__struct_fields__
            if not trace.steps:
                _check_has_no_steps(record, unknown)
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
        self._ignored |= unknown
        for step in record.get("steps") or ():
            self._ignored |= step.keys() - Step.__struct_encode_fields__
        return trace


def _check_has_no_steps(record: Record, unknown: set[str]) -> None:
    if "messages" in record or record.get("steps") is not None:
        return
    # Calls under a name that isn't read would pass every rule about tools.
    for key in sorted(unknown):
        if isinstance(record[key], list) and any(isinstance(item, dict) for item in record[key]):
            raise ValueError(
                f"if `{key}` is what the agent did, call it `steps` or `messages`; "
                "otherwise move it into `metadata`"
            )
    if not record.keys() & {"steps", "output", "error", "checks", "final_state"}:
        raise ValueError("it has no `steps`, `messages` or `output`, so it is not a trace")
