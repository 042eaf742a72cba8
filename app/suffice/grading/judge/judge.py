"""Asking the judge about many traces at once, and never twice about one."""

import threading
import uuid
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from suffice.grading.judge import prompt
from suffice.grading.judge.cache import ReplyCache
from suffice.grading.judge.endpoint import DEFAULT_REPLY_TOKENS, Endpoint
from suffice.grading.judge.settings import PREFIX, JudgeSettings
from suffice.grading.judge.verdict import Completion, JudgeError, Verdict, both_orders, read_reply
from suffice.grading.subjects import Subject
from suffice.grading.trace import fingerprint, to_json
from suffice.models.calibration import JudgeStanding, JudgeUsage
from suffice.models.rubric import Rubric

MAX_QUESTION_CHARACTERS = 400_000


class _Entry(msgspec.Struct):
    job: str
    completion: Completion


class Judge:
    """One job's use of a judge. Give a resumed job the same `job` id, to carry on its spending."""

    def __init__(
        self, rubric: Rubric, settings: JudgeSettings, cache: ReplyCache, job: str | None = None
    ) -> None:
        self.rubric, self.settings = rubric, settings
        self._cache, self._job = cache, job or uuid.uuid4().hex
        self._instructions = prompt.instructions(rubric)
        schema = {"name": "verdict", "strict": True, "schema": prompt.reply_schema(rubric)}
        request = {
            "temperature": 0,
            "max_tokens": DEFAULT_REPLY_TOKENS,
            "response_format": {"type": "json_schema", "json_schema": schema},
            **settings.request,
            "model": settings.model,
        }
        self._request = {name: value for name, value in request.items() if value is not None}
        scoring = rubric.model_dump(mode="json", exclude={"baseline"}, exclude_defaults=True)
        self.version = fingerprint([self._request, self._instructions, scoring])[:16]

        self._endpoint = Endpoint(settings)
        self._lock = threading.Lock()
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._paid: set[str] = set()
        self._cached = 0
        self._errors: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def ask_all[Tag](
        self,
        subjects: Iterable[tuple[Tag, Subject]],
        data_version: str,
        on_wait: Callable[[], None],
    ) -> Generator[tuple[Tag, Verdict | JudgeError]]:
        """Answers as they arrive. Subjects are drawn only as fast as they can be asked about."""
        pending: dict[Future[Verdict], Tag] = {}

        def drain(to: int) -> Iterator[tuple[Tag, Verdict | JudgeError]]:
            while len(pending) > to:
                for future in wait(pending, 0.25, FIRST_COMPLETED).done:
                    yield pending.pop(future), self._outcome(future)
                on_wait()

        pool = ThreadPoolExecutor(self.settings.concurrency, "judge")
        try:
            for tag, subject in subjects:
                pending[pool.submit(self._ask, subject, data_version)] = tag
                yield from drain(2 * self.settings.concurrency)
            yield from drain(0)
        finally:
            # Requests in flight are already paid for, so they finish and reach the cache.
            self._endpoint.stopping.set()
            pool.shutdown(cancel_futures=True)
            self._endpoint.close()

    def standing(self, calibration: JudgeStanding | None = None) -> JudgeStanding:
        never = "uncalibrated (never checked against labels)"
        return JudgeStanding(
            judge_version=self.version,
            model=self.settings.model,
            mode=self.rubric.mode,
            status=calibration.status if calibration else "uncalibrated",
            statement=calibration.statement if calibration else never,
        )

    def usage(self) -> JudgeUsage:
        spent = self._endpoint.spending.spent
        return JudgeUsage(
            requests=len(self._paid),
            cached=self._cached,
            input_tokens=spent.input,
            output_tokens=spent.output,
            cost=self.settings.cost(*spent),
            errors=dict(self._errors.most_common()),
        )

    def warnings(self) -> list[str]:
        return [
            f"The judge gave no score for {number:,} of the traces ({self._examples[cause]})."
            for cause, number in self._errors.most_common()
        ]

    def _outcome(self, future: Future[Verdict]) -> Verdict | JudgeError:
        try:
            return future.result()
        except JudgeError as error:
            self._errors[error.cause] += 1
            self._examples.setdefault(error.cause, error.summary)
            return error.with_traceback(None)

    def _ask(self, subject: Subject, data_version: str) -> Verdict:
        def verdict(shown: dict[str, Any]) -> Verdict:
            data = prompt.quoted_data(subject, shown)
            if len(data) > MAX_QUESTION_CHARACTERS:
                raise JudgeError("too_long", f"it has over {MAX_QUESTION_CHARACTERS:,} characters")
            tools = [subject.case.policy.allowed_tools, subject.trace.tools]
            key = fingerprint([str(self.settings.url), self.version, data, tools, data_version])
            with self._lock:
                asking = self._asking.setdefault(key, threading.Lock())
            with asking:  # Two traces that ask the same question share one reply.
                completion = self._recall(key) or self._pay_for(key, data)
            return read_reply(completion, self.rubric, len(subject.trace.steps))

        if subject.sensitive and not self.settings.send_sensitive:
            raise JudgeError("sensitive", f"it is sent only with {PREFIX}SEND_SENSITIVE=true")
        if self.rubric.mode != "pairwise":
            return verdict(prompt.shown_of(subject.trace, self.rubric))
        if subject.baseline is None:
            raise JudgeError("no_baseline", "the baseline has no trace of this case")
        own, other = subject.trace.output, subject.baseline.output
        as_first = verdict({"first": own, "second": other})
        return both_orders(as_first, verdict({"first": other, "second": own}), self.rubric)

    def _pay_for(self, key: str, data: str) -> Completion:
        messages = [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": data},
        ]
        completion = self._endpoint.complete({**self._request, "messages": messages})
        self._cache.put(key, to_json(_Entry(self._job, completion)))
        self._paid.add(key)
        return completion

    def _recall(self, key: str) -> Completion | None:
        """A stored reply. An unusable one stands for its own job, and a later job asks anew."""
        if (stored := self._cache.get(key)) is None:
            return None
        entry = msgspec.json.decode(stored, type=_Entry)
        if entry.job == self._job and key not in self._paid:  # Paid for before an interruption.
            self._paid.add(key)
            self._endpoint.spending.add(entry.completion.tokens)
            return entry.completion
        try:
            read_reply(entry.completion, self.rubric, 0)
        except JudgeError:
            return entry.completion if entry.job == self._job else None
        with self._lock:
            self._cached += 1
        return entry.completion
