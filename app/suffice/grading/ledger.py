"""What is kept of each trace once it is graded: a few hundred bytes, whatever its size."""

from typing import Any

from suffice.errors import LimitError
from suffice.grading.case_set import MAX_TAGS
from suffice.grading.subjects import Subject
from suffice.grading.trace import as_text, to_json
from suffice.models.cases import MAX_NAME_LENGTH
from suffice.models.grading import GradedAttempt

FIGURES = ["place", "note", "error", "steps", "cost", "latency_ms", "input_tokens", "output_tokens"]


class Ledger:
    def __init__(self) -> None:
        self.attempts: list[GradedAttempt] = []
        self.figures: list[float | None] = []
        """The FIGURES of each attempt in turn. `place` is its case's, and `note` is in `notes`."""
        self.notes: list[tuple[str, dict[str, str]]] = []
        """The distinct pairs of a stop reason and tags, of which there are few."""
        self._numbers: dict[Any, int] = {}
        self._tag_names: set[str] = set()

    def enter(self, attempt: GradedAttempt, subject: Subject) -> None:
        trace = subject.trace
        status, tags = trace.stop_reason, trace.tags or {}
        if isinstance(tags, list):
            tags = {"tags": ",".join(sorted(tags))}
        if subject.sensitive:  # Its free text stays out of the results, which everyone can read.
            status = None
            tags = {name: tag for name, tag in tags.items() if name.endswith("_version")}
        key = (status, to_json(tags)) if tags else status
        if key not in self._numbers:
            self._tag_names.update(tags)
            if len(self._tag_names) > MAX_TAGS:
                raise LimitError(f"The traces have over {MAX_TAGS} tags; move some to `metadata`.")
            self._numbers[key] = len(self.notes)
            self.notes.append((_cell(status), {_cell(name): _cell(tags[name]) for name in tags}))

        self.attempts.append(attempt)
        self.figures += subject.place, self._numbers[key], bool(trace.error), len(trace.steps)
        self.figures += trace.cost, trace.latency_ms, trace.input_tokens, trace.output_tokens


def _cell(value: Any) -> str:
    return as_text(value)[:MAX_NAME_LENGTH].replace("\0", "")
