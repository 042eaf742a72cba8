"""The minimum sufficient budget for a policy, threshold and scope."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import get_args

import numpy as np

from suffice.analysis.report.record import Record
from suffice.analysis.report.sentences import answer_sentence
from suffice.core.leaderboard import Flags, Floats
from suffice.core.replay import rates
from suffice.models.config import Targets
from suffice.models.report import Answer, CurvePoint, RateName, Saving

RATE_NAMES: tuple[RateName, ...] = get_args(RateName)


@dataclass(frozen=True, eq=False)
class Question:
    record: Record
    policy: int
    threshold: int
    scope: Flags
    targets: Targets

    @cached_property
    def curves(self) -> rates.Curves:
        return self.record.remember(self._key, self._pool)

    @cached_property
    def sufficient(self) -> Flags:
        return rates.sufficient_budgets(self.curves.rates, self._limits)

    @cached_property
    def minimum(self) -> int | None:
        """The position of the minimum sufficient budget in the grid."""
        return rates.first_true(self.sufficient)

    @property
    def minimum_pct(self) -> float | None:
        return self._budget_pct(self.minimum)

    def minimum_pct_for(self, targets: Targets) -> float | None:
        return self._budget_pct(self._minimum_of(self.curves.rates, _as_array(targets)))

    @cached_property
    def curve(self) -> list[CurvePoint]:
        either = self.record.remember((self._key, "points"), self._points)
        return [both[flag] for both, flag in zip(either, self.sufficient.tolist(), strict=True)]

    def answer(self, scope_name: str, standard_errors: Floats | None = None) -> Answer:
        record, curves, curve, minimum = self.record, self.curves, self.curve, self.minimum
        missed = rates.missed_targets(curves.rates, self._limits)
        limiting = missed[:, -1] if minimum is None else missed[:, max(0, minimum - 1)]
        answer = Answer(
            policy=record.facts.policies[self.policy].name,
            threshold_pp=record.config.thresholds_pp[self.threshold],
            pairs=scope_name,
            minimum_budget_pct=self.minimum_pct,
            minimum_tasks=None if minimum is None else curve[minimum].tasks,
            stable_from_pct=self._budget_pct(int(rates.true_from(self.sufficient))),
            limited_by=_names(limiting),
            borderline=None if standard_errors is None else self._is_borderline(standard_errors),
            positive_pairs=curves.positive_pairs,
            negative_pairs=curves.negative_pairs,
            unsupported=_names(np.isnan(curves.rates[:, 0])),
            saving=None if minimum is None else self._saving(curve[minimum]),
            summary="",
            curve=curve,
        )
        answer.summary = answer_sentence(answer, record.total_tasks, len(record.facts.systems))
        return answer

    @cached_property
    def _key(self) -> tuple[int, int, bytes]:
        return self.policy, self.threshold, np.packbits(self.scope).tobytes()

    def _pool(self) -> rates.Curves:
        record, policy, threshold = self.record, self.policy, self.threshold
        outcomes, gated = record.outcomes(policy, threshold), record.facts.policies[policy].gated
        truth, replays = record.truth(threshold), record.config.replays
        return rates.pool_pairs(outcomes, truth, self.scope, replays, gated)

    def _points(self) -> list[tuple[CurvePoint, CurvePoint]]:
        """Each budget as insufficient and as sufficient, which is all that targets change."""
        curves, record = self.curves, self.record
        names = (*RATE_NAMES, "unresolved_by_coverage", "worst_pair_error")
        shares = np.vstack([curves.rates, curves.unresolved_by_coverage, curves.worst_pair_error])
        points = CurvePoint.from_columns(
            budget_pct=record.config.budgets_pct,
            tasks=record.revealed.tolist(),
            sufficient=repeat(False),
            **dict(zip(names, _rounded_or_none(shares), strict=True)),
            **record.facts.spend[self.policy],
        )
        return [(point, point.model_copy(update={"sufficient": True})) for point in points]

    @cached_property
    def _limits(self) -> Floats:
        return _as_array(self.targets)

    def _budget_pct(self, position: int | None) -> float | None:
        budgets = self.record.config.budgets_pct
        return None if position is None or position == len(budgets) else budgets[position]

    @staticmethod
    def _minimum_of(values: Floats, limits: Floats) -> int | None:
        return rates.first_true(rates.sufficient_budgets(values, limits))

    def _is_borderline(self, standard_errors: Floats) -> bool:
        moved = (self.curves.rates + sign * 2 * standard_errors for sign in (-1, 1))
        return any(self._minimum_of(values, self._limits) != self.minimum for values in moved)

    def _saving(self, point: CurvePoint) -> Saving:
        full = self.record.facts.full_run
        return Saving(
            tasks=self.record.total_tasks - point.tasks,
            cost=point.cost and max(0, full["cost"] - point.cost.amount),
            latency_ms=point.latency_ms and max(0, full["latency_ms"] - point.latency_ms.amount),
        )


def _as_array(targets: Targets) -> Floats:
    return np.array([getattr(targets, name) for name in RATE_NAMES])


def _names(flags: Flags) -> list[RateName]:
    return [name for name, flag in zip(RATE_NAMES, flags, strict=True) if flag]


def _rounded_or_none(shares: Floats) -> list[list[float | None]]:
    rounded = shares.round(9).astype(object)
    rounded[np.isnan(shares)] = None
    return list(rounded.tolist())
