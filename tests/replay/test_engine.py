"""The engine against the plain definitions, on the very same orders."""

import itertools

import numpy as np
import pytest

from suffice.core.orders import SELECTIONS, Selection
from suffice.core.replay import kernel, tiles
from suffice.core.replay.setup import Strategy
from suffice.core.rules import RULES, bootstrap_exact
from tests.replay import plain
from tests.replay.boards import board_of, replay, synthetic_scores


def listed(orders, shared_by="all"):
    """A selection that goes through the given orders."""

    class Listed(Selection):
        one_order_for = shared_by

        def __init__(self, tasks):
            super().__init__(tasks)
            self.remaining = iter(orders(len(tasks.group_of)))

        def draw(self, count, rng):
            return np.array(list(itertools.islice(self.remaining, count)))

    return Listed


def every_order(tasks):
    return [list(order) for order in itertools.permutations(range(tasks))]


def some_orders(count):
    return lambda tasks: [np.random.default_rng(i).permutation(tasks) for i in range(count)]


def both_replays(board, rule, orders, budgets, *, shared_by="all", **policy):
    policy = {"gated": False, "cutoff": 0.1, "slack": 0} | policy
    thresholds = [0] if rule == "mcnemar" else [0, 0.2, -0.1]
    strategy = Strategy(listed(orders, shared_by), RULES[rule], **policy)
    fast = replay(board, strategy, thresholds, budgets, len(orders(len(board.tasks))))
    slow = np.zeros_like(fast)
    for a, b in itertools.permutations(range(len(board.systems)), 2):
        pair = board.scores[a], board.scores[b], board.group_of
        slow[..., a, b] = plain.replay_pair(
            getattr(plain, rule), *pair, orders, thresholds, budgets, **policy
        )
    assert slow[:, 0].any()
    return fast, slow


@pytest.mark.parametrize("gated", [True, False])
@pytest.mark.parametrize("rule", RULES)
def test_every_order_of_a_tiny_leaderboard(rule, gated):
    board = board_of([[1, 1, 1, 1, 1], [1, 0, 0, 1, 0], [0, 0, 0, 0, 0]], [3, 2])
    fast, slow = both_replays(board, rule, every_order, [20, 40, 60, 80, 100], gated=gated)
    np.testing.assert_array_equal(fast, slow)


@pytest.mark.parametrize("rule", RULES)
def test_pass_fail_scores_with_gaps(rule):
    board = board_of(synthetic_scores(7, 50, missing=2), [30, 12, 5, 2, 1])
    fast, slow = both_replays(board, rule, some_orders(8), [10, 50, 90, 97], slack=1)
    np.testing.assert_array_equal(fast, slow)


@pytest.mark.parametrize("rule", ["finite", "bootstrap_tail"])
def test_pairs_that_lack_different_tasks_share_orders(rule):
    scores = synthetic_scores(8, 30)
    scores[np.arange(8), [0, 1, 2, 3, 3, 20, 21, 22]] = np.nan
    board = board_of(scores, [20, 10])
    # Pairs lack one task of the first group, two of it, two of the second, or one of each.
    assert len(tiles.cut_tiles(board, Selection)) == 4
    fast, slow = both_replays(board, rule, some_orders(8), [50, 90])
    np.testing.assert_array_equal(fast, slow)


@pytest.mark.parametrize("trials", [3, None])
@pytest.mark.parametrize("rule", ["finite", "forced", "paired_normal", "serfling"])
def test_averaged_trials_and_continuous_scores(rule, trials):
    scores = synthetic_scores(6, 60, trials=trials, missing=1)
    scores[1] = scores[2]
    board = board_of(scores, [35, 20, 5])
    fast, slow = both_replays(board, rule, some_orders(8), [5, 50, 95, 100])
    np.testing.assert_array_equal(fast, slow)


@pytest.mark.parametrize("trials", [2, 5])
@pytest.mark.parametrize("rule", ["bootstrap_tail", "bootstrap_ci"])
def test_the_bootstrap_of_averaged_trials_is_within_two_points(rule, trials):
    board = board_of(synthetic_scores(6, 50, trials=trials), [50])
    fast, slow = both_replays(board, rule, some_orders(40), [6, 10, 16, 20, 50], cutoff=0.05)
    assert np.abs((fast - slow).sum(axis=(3, 4))).max() / (40 * 30) < 0.02


@pytest.mark.parametrize("shared_by", ["all", "system", "pair"])
@pytest.mark.parametrize("rule", ["finite", "bootstrap_tail"])
def test_how_the_work_is_cut_changes_nothing(rule, shared_by, monkeypatch):
    monkeypatch.setattr(tiles, "MOST_SYSTEMS_A_SIDE", 5)
    monkeypatch.setattr(kernel, "_CASES_AT_ONCE", 40)
    monkeypatch.setattr(bootstrap_exact, "_MOST_TASKS_TO_TABULATE", 0)
    bootstrap_exact._quantiles.cache_clear()
    board = board_of(synthetic_scores(10, 24), [16, 8])
    fast, slow = both_replays(board, rule, some_orders(30), [50], shared_by=shared_by, gated=True)
    np.testing.assert_array_equal(fast, slow)


@pytest.mark.parametrize("selection", ["uniform", "covering"])
def test_random_orders_give_the_rates_of_all_orders(selection):
    board = board_of([[1, 1, 0, 1, 0, 1], [0, 1, 1, 0, 0, 0]], [4, 2])
    orders = every_order(6)
    if selection == "covering":
        orders = [order for order in orders if board.group_of[order].tolist() == [0, 1, 0, 0, 1, 0]]
    exact = both_replays(board, "forced", lambda tasks: orders, [30, 50, 80])[1] / len(orders)
    strategy = Strategy(SELECTIONS[selection], RULES["forced"], gated=False)
    sampled = replay(board, strategy, [0, 0.2, -0.1], [30, 50, 80], 20_000) / 20_000
    np.testing.assert_allclose(sampled, exact, atol=0.015)


def test_cheap_first_takes_the_tested_systems_cheapest_tasks():
    costs = np.array([[1, 2, 3, 4], [4, 3, 2, np.nan]])
    board = board_of([[1, 1, 0, 0], [0, 0, 1, 1]], [4], cost=costs)
    counts = replay(board, Strategy(SELECTIONS["cheap_first"], RULES["forced"]), [0], [25, 50], 700)
    wrong = counts[0, 1]
    assert wrong[:, 0, 1].tolist() == [700, 700]
    assert wrong[:, 1, 0].tolist() == [700, 0]
