"""One question to an OpenAI-compatible endpoint, with a deadline, retries and a spending cap."""

import random
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import msgspec

from suffice.grading.judge.settings import PREFIX, JudgeSettings
from suffice.grading.judge.spending import Spending
from suffice.grading.judge.verdict import Completion, JudgeError, Tokens
from suffice.grading.trace import text_of, to_json

MAX_REPLY_BYTES = 4 * 2**20
MAX_BACKOFF_S = 60
MAX_WAIT_S = 300
# After this many questions in a row get no reply, the rest of the job is not sent.
MAX_FAILURES_IN_A_ROW = 20
DEFAULT_REPLY_TOKENS = 2048
# The setting that is most often behind a status. Otherwise, it is the URL.
_SUSPECTS = {400: "REQUEST", 401: "API_KEY", 403: "API_KEY", 422: "REQUEST"}


class _TransientError(JudgeError):
    """A failure that may not happen again."""


class Endpoint:
    def __init__(self, settings: JudgeSettings) -> None:
        self.spending = Spending(settings)
        self.stopping = threading.Event()
        self._settings = settings
        self._key = settings.api_key.get_secret_value()
        base = httpx.URL(str(settings.url))
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self._url = base.copy_with(path=f"{path}/chat/completions")
        self._quiet_until = 0.0
        self._failures = 0
        self._client = httpx.Client(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=settings.timeout_s,
            limits=httpx.Limits(max_connections=settings.concurrency),
            follow_redirects=False,
        )

    def close(self) -> None:
        self._client.close()

    def complete(self, request: dict[str, Any]) -> Completion:
        body = to_json(request)
        longest = request.get("max_completion_tokens") or request.get("max_tokens")
        # A token is at least one byte.
        most = Tokens(len(body), longest or DEFAULT_REPLY_TOKENS)
        retry, pause = 0, 0.0
        while True:
            self._wait(pause)
            try:
                with self.spending.reserve(most):
                    completion = self._send(body, most)
            except JudgeError as error:
                if not isinstance(error, _TransientError) or retry == self._settings.retries:
                    self._failures += error.cause != "spending_cap"
                    raise
                backoff = min(MAX_BACKOFF_S, self._settings.backoff_s * 2**retry)
                retry, pause = retry + 1, backoff * random.uniform(0.5, 1)
            else:
                self._failures = 0
                return completion

    def _wait(self, pause: float) -> None:
        """Wait out a back-off, and any Retry-After that this or another request was given."""
        if self._failures >= MAX_FAILURES_IN_A_ROW:
            raise JudgeError("not_sent", f"the endpoint failed {self._failures} times in a row")
        until = time.monotonic() + pause
        while (left := max(until, self._quiet_until) - time.monotonic()) > 0:
            if left > MAX_WAIT_S:
                raise JudgeError("rate_limited", f"the endpoint asked for a wait of {left:.0f} s")
            if self.stopping.wait(left):
                break
        if self.stopping.is_set():
            raise JudgeError("not_sent", "the job was stopped")

    def _send(self, body: bytes, most: Tokens) -> Completion:
        try:
            response, content = self._post(body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            detail = f"no connection ({type(error).__name__}); check {PREFIX}URL"
            raise _TransientError("unreachable", detail) from None
        except httpx.HTTPError as error:
            self.spending.add(most)  # The model may have run, and be charged for.
            if isinstance(error, httpx.TimeoutException):
                cause, detail = "timeout", f"no reply in {self._settings.timeout_s:g} s"
            else:
                cause, detail = "cut_off", f"the reply broke off ({type(error).__name__})"
            raise _TransientError(cause, detail) from None

        status = response.status_code
        if status == httpx.codes.OK:
            completion = self._read(content, most)
            self.spending.add(completion.tokens)
            return completion
        # What a server says of a refused key may quote part of it.
        said = "" if status in (401, 403) else self._scrub(content.decode(errors="replace"))[:200]
        detail = f"HTTP {status}"
        if status not in (408, 429) and status < 500:
            remedy = f"check {PREFIX}{_SUSPECTS.get(status, 'URL')} and {PREFIX}MODEL"
            raise JudgeError("rejected", f"{detail}; {remedy}", said)
        wait = _seconds_from_now(response.headers.get("Retry-After", ""))
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        raise _TransientError("rate_limited" if status == 429 else "server_error", detail, said)

    def _post(self, body: bytes) -> tuple[httpx.Response, bytes]:
        # httpx times each read apart, so a reply that trickles in needs a deadline too.
        deadline = time.monotonic() + self._settings.timeout_s
        content = bytearray()
        with self._client.stream("POST", self._url, content=body) as response:
            for part in response.iter_bytes():
                content += part
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("past the deadline")
                if len(content) > MAX_REPLY_BYTES:
                    break
        return response, bytes(content)

    def _read(self, content: bytes, most: Tokens) -> Completion:
        try:
            response = msgspec.json.decode(content)
            choice, usage = response["choices"][0], response.get("usage") or {}
            message, reason = choice["message"], choice.get("finish_reason") or "stop"
            used = usage.get("prompt_tokens"), usage.get("completion_tokens")
            return Completion(
                self._scrub(text_of(message.get("content"))),
                "refusal" if message.get("refusal") else str(reason),
                Tokens(int(used[0] or most.input), int(used[1] or most.output)),
            )
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            return Completion("", "unreadable", most)

    def _scrub(self, text: str) -> str:
        # A short key, as local servers use, could be any part of an honest reply.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _seconds_from_now(retry_after: str) -> float:
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0
