"""One job's cap on tokens and cost."""

import threading
from collections.abc import Generator
from contextlib import contextmanager

from suffice.grading.judge.settings import PREFIX, JudgeSettings
from suffice.grading.judge.verdict import JudgeError, Tokens


class Spending:
    """Sets aside the most that a request could cost, so that concurrent ones can't overshoot."""

    def __init__(self, settings: JudgeSettings) -> None:
        self.spent = self._held = Tokens()
        self._settings = settings
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, most: Tokens) -> Generator[None]:
        with self._changed:
            while not self._affords(self.spent.plus(self._held).plus(most)):
                if not any(self._held):
                    remedy = f"raise {PREFIX}MAX_TOKENS or {PREFIX}MAX_COST, and grade again"
                    raise JudgeError("spending_cap", f"the job reached its cap; {remedy}")
                self._changed.wait()
            self._held = self._held.plus(most)
        try:
            yield
        finally:
            with self._changed:
                self._held = self._held.plus(most, -1)
                self._changed.notify_all()

    def add(self, tokens: Tokens) -> None:
        with self._changed:
            self.spent = self.spent.plus(tokens)

    def _affords(self, tokens: Tokens) -> bool:
        cap = self._settings.max_cost
        within_cost = cap is None or (self._settings.cost(*tokens) or 0) <= cap
        return within_cost and sum(tokens) <= self._settings.max_tokens
