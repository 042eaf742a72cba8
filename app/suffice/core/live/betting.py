"""An anytime-valid test of "better" against "not better", for sampling without replacement.

The baseline's scores are known, so the question is whether the candidate's total passes a known
goal. Before each task, let `par` be the mean that the remaining tasks need to land on that goal.
The next task is uniform among them, so for any predictions p, made before it is drawn,

    surprise = score - par - (p - mean of p over the remaining tasks)

has an expectation of at most 0 if the candidate is not better, and above 0 if it is. One gambler
multiplies their wealth by 1 + stake * surprise, and another by 1 - stake * surprise. Whichever is
wrong holds a non-negative supermartingale, which by Ville's inequality ever reaches 1 / error_rate
with probability at most error_rate. Only one can be wrong, so each gets the whole error rate.

That argument needs two things of a stake: it is fixed before the task is drawn, and no task can
lose all of it. Every other choice here only affects how soon the test ends. See Waudby-Smith and
Ramdas, "Estimating means of bounded random variables by betting".
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from suffice.core.leaderboard import TIE, Flags, Floats, Ints

# The most of their wealth that a gambler can lose on one task.
_RISK = 0.9
# Before any result, the gap between the two means is thought to be about this large.
_PRIOR_GAP = 0.2
# The prior variance counts for this many tasks.
_PRIOR_TASKS = 10
# How far the history's and the baseline's scores are trusted at first, and how firmly.
_PRIOR_TRUST = (0.9, 0.05)
_RIDGE = 4.0
# From this many totals up, adding row by row is quicker than numpy's cumsum, with the same result.
_WIDE = 150

type Numbers = dict[str, Floats]

_TOTALS = (
    "seen", "score", "history", "baseline", "hh", "hb", "bb", "hs", "bs",
    "squares", "drift", "information", "for_better", "for_not_better",
)  # fmt: skip


@dataclass
class BettingTest:
    """Any number of comparisons, side by side. Every array has one entry for each."""

    fixed: Numbers
    """What is known at the start."""
    totals: Numbers
    """Running sums over the tasks so far, so that a step costs the same however late it comes."""
    verdict: Ints
    """+1 better, -1 not better, 0 open. Once set, it stays."""
    decided_at: Ints
    """How many of the baseline's tasks the verdict used."""

    @classmethod
    def start(cls, baseline: Floats, history: Floats, threshold: float, error_rate: float) -> Self:
        """Begin from comparisons by tasks: baseline scores (NaN for a gap) and predicted scores."""
        own = ~np.isnan(baseline)
        history = np.where(own, history, np.nan)
        size, level = own.sum(axis=1).astype(float), np.nanmean(baseline, axis=1)
        fixed = {
            "size": size,
            "goal": size * (level + threshold + TIE),
            "bar": np.full(len(size), -np.log(error_rate)),
            "variance": np.maximum(0.02, np.nanmean(history * (1 - history), axis=1)),
        }
        for name, scores in (("history", history), ("baseline", baseline)):
            fixed[f"{name}_mean"] = np.nanmean(scores, axis=1)
            fixed[f"{name}_low"] = np.nanmin(scores, axis=1) - fixed[f"{name}_mean"]
            fixed[f"{name}_high"] = np.nanmax(scores, axis=1) - fixed[f"{name}_mean"]
        totals: Numbers = {name: np.zeros(len(size)) for name in _TOTALS}
        return cls(fixed, totals, np.zeros(len(size), int), np.zeros(len(size), int))

    def state(self) -> dict[str, Any]:
        """All that `advance` changes, as plain JSON."""
        arrays = {"verdict": self.verdict, "decided_at": self.decided_at, **self.totals}
        return {name: values.tolist() for name, values in arrays.items()}

    def resumed(self, state: Mapping[str, Any]) -> Self:
        """A copy that has come as far as `state` says. An empty one changes nothing."""
        arrays = {name: np.array(values) for name, values in (state or self.state()).items()}
        verdict, decided_at = arrays.pop("verdict"), arrays.pop("decided_at")
        return type(self)(self.fixed, arrays, verdict, decided_at)

    def select(self, which: Ints | Flags) -> Self:
        """A copy that holds only some comparisons, or repeats them."""
        return type(self)(
            {name: values[which] for name, values in self.fixed.items()},
            {name: values[which] for name, values in self.totals.items()},
            self.verdict[which],
            self.decided_at[which],
        )

    def advance(self, scores: Floats, baseline: Floats, history: Floats, census_left: Ints) -> None:
        """Take the next tasks of the order, as steps by comparisons, in one call or in many.

        The first `census_left` steps are not uniform draws: they inform, but carry no bet.
        """
        fixed, step = self.fixed, np.arange(len(scores))[:, None]
        own = ~np.isnan(baseline)
        history = np.where(own, history - fixed["history_mean"], 0)
        baseline = np.where(own, baseline - fixed["baseline_mean"], 0)
        centred = scores - fixed["goal"] / fixed["size"]
        seen, total, history_seen, baseline_seen = self._accumulate(
            seen=own, score=own * scores, history=history, baseline=baseline
        )
        left = np.maximum(1, fixed["size"] - seen[:-1])
        par = np.clip((fixed["goal"] - total[:-1]) / left, 0, 1)

        on_history, on_baseline = self._trust(history, baseline, centred)
        predicted = on_history * history + on_baseline * baseline
        # Both predictors sum to 0, so what remains of each is minus what has been seen.
        mean_predicted = (on_history * history_seen[:-1] + on_baseline * baseline_seen[:-1]) / -left
        surprise = own * (scores - par - predicted + mean_predicted)

        # The worst that any task could do, and not just the one that came: a limit that looked
        # at the drawn task would bias the bet.
        highest = on_history * fixed["history_high"] + on_baseline * fixed["baseline_high"]
        lowest = on_history * fixed["history_low"] + on_baseline * fixed["baseline_low"]
        worst = par + highest - mean_predicted, 1 - par - lowest + mean_predicted

        # A surprise estimates the gap in totals over the tasks left, so late ones say the most.
        squares, drift, information = self._accumulate(
            squares=own * (centred - predicted) ** 2,
            drift=surprise / left,
            information=own / left**2,
        )[:, :-1]
        variance = (_PRIOR_TASKS * fixed["variance"] + squares) / (_PRIOR_TASKS + seen[:-1])
        wanted = self._stakes(drift, information, left, variance)
        wager = surprise * (step >= census_left)
        up, down = (
            np.minimum(stake, _RISK / np.maximum(loss, TIE))
            for stake, loss in zip(wanted, worst, strict=True)
        )
        for_better, for_not_better = self._accumulate(
            for_better=np.log(1 + up * wager), for_not_better=np.log(1 - down * wager)
        )[:, 1:]

        needed = fixed["goal"] - total[1:]
        certain = (needed < 0).astype(np.int8) - (needed >= fixed["size"] - seen[1:])
        won = (for_better >= fixed["bar"]).astype(np.int8) - (for_not_better >= fixed["bar"])
        self._conclude(np.where(certain, certain, won) * (step >= census_left - 1), seen[1:])

    def evidence(self) -> tuple[Floats, Floats]:
        """How far each gambler has come toward a verdict, from 0 to 1: better, and not better."""
        better, not_better = (
            np.where(self.verdict, self.verdict == side, self.totals[name] / self.fixed["bar"])
            for side, name in ((1, "for_better"), (-1, "for_not_better"))
        )
        return better.clip(0, 1), not_better.clip(0, 1)

    def differences(self) -> tuple[Floats, Floats, Floats]:
        """The mean on the tasks so far, and the full one if the rest all score 0, and all 1."""
        size, mean = self.fixed["size"], self.fixed["baseline_mean"]
        seen, total = self.totals["seen"], self.totals["score"]
        # The baseline's running total is of its scores less their mean.
        so_far = (total - self.totals["baseline"] - seen * mean) / np.maximum(1, seen)
        return so_far, total / size - mean, (total + size - seen) / size - mean

    def _accumulate(self, **steps: Floats | Flags) -> Floats:
        """Add to some totals. Each one's row i is its value before step i; the last, after all."""
        running = np.empty((1 + len(next(iter(steps.values()))), len(steps), len(self.verdict)))
        for i, (name, values) in enumerate(steps.items()):
            running[0, i], running[1:, i] = self.totals[name], values
        if running[0].size < _WIDE:
            np.cumsum(running, axis=0, out=running)
        else:
            for before, row in pairwise(running):
                row += before
        self.totals.update(zip(steps, running[-1].copy(), strict=True))
        return running.swapaxes(0, 1)

    def _trust(self, history: Floats, baseline: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Weights for the two predictors, by ridge regression on the earlier tasks.

        A candidate that is a small change to its baseline soon leans on the baseline, and one that
        the history misleads about soon ignores it.
        """
        hh, bb, hb, hs, bs = self._accumulate(
            hh=history**2,
            bb=baseline**2,
            hb=history * baseline,
            hs=history * scores,
            bs=baseline * scores,
        )[:, :-1]
        hh, bb = hh + _RIDGE, bb + _RIDGE
        hs, bs = hs + _RIDGE * _PRIOR_TRUST[0], bs + _RIDGE * _PRIOR_TRUST[1]
        on_baseline = np.clip((bs * hh - hs * hb) / (hh * bb - hb * hb), 0, 1)
        return np.clip((hs - on_baseline * hb) / hh, 0, 1 - on_baseline), on_baseline

    def _stakes(
        self, drift: Floats, information: Floats, left: Floats, variance: Floats
    ) -> tuple[Floats, Floats]:
        """Each gambler's Kelly stake on the gap that they expect, given that they are right."""
        information = information + variance / (_PRIOR_GAP * self.fixed["size"]) ** 2
        # (z + √(z² + 8/π)) / 2 is close to the mean of a normal that is known to be positive. It
        # runs a little high, and a bolder stake reaches a fixed bar sooner.
        spread = np.sqrt(drift**2 + 8 / np.pi * variance * information)
        scale = 2 * information * left * variance
        return (spread + drift) / scale, (spread - drift) / scale

    def _conclude(self, verdicts: Ints, seen: Floats) -> None:
        first = (verdicts != 0).argmax(axis=0), np.arange(len(self.verdict))
        new = (self.verdict == 0) & (verdicts[first] != 0)
        self.verdict = np.where(new, verdicts[first], self.verdict)
        self.decided_at = np.where(new, seen[first].astype(int), self.decided_at)
