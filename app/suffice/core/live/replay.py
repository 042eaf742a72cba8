"""The live test, replayed over many orders of a finished run."""

import numpy as np

from suffice.core.leaderboard import Floats, Ints
from suffice.core.live.betting import BettingTest

# Steps times orders in one pass: small enough to stay in cache.
_BLOCK = 8192


def replay_live(
    test: BettingTest, scores: Floats, baseline: Floats, history: Floats, orders: Ints, census: Ints
) -> tuple[Ints, Ints]:
    """Each order's verdict and the tasks that it used, for one comparison that has not begun."""
    verdict, used = np.zeros((2, len(orders)), int)
    running = np.arange(len(orders))
    test = test.select(np.zeros_like(running))
    done = 0
    while len(running):
        tasks = np.ascontiguousarray(orders[running, done : done + _BLOCK // len(running) + 16].T)
        test.advance(scores[tasks], baseline[tasks], history[tasks], census[running] - done)
        verdict[running], used[running] = test.verdict, test.decided_at
        done += len(tasks)
        still_open = test.verdict == 0
        running, test = running[still_open], test.select(still_open)
    return verdict, used
