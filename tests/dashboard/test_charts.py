import base64

from hypothesis import given
from hypothesis import strategies as st

from suffice.models.report import PairGrid
from suffice.render.html.charts import cost_axis, linear_axis
from suffice.render.html.heat_map import HeatMap, windows

amounts = st.integers(0, 10**9).map(lambda millionths: millionths / 1e6)


@given(st.lists(amounts | amounts.map(float.__neg__), min_size=1))
def test_an_axis_holds_its_values_in_a_few_ticks(values):
    axis = linear_axis("x", values)
    assert axis.low - 1e-6 <= min(values) <= max(values) <= axis.high + 1e-6
    assert 2 <= len(axis.ticks) <= 7
    assert (axis.right(axis.low), axis.right(axis.high), axis.down(axis.high)) == (0, 100, 0)


@given(st.lists(amounts, min_size=1))
def test_a_cost_axis_holds_its_values(costs):
    axis = cost_axis("cost", costs)
    assert axis.low <= min(costs) and max(costs) <= axis.high + 1e-6
    assert axis.is_log == (0 < 20 * min(costs) <= max(costs))


def test_shares_are_labelled_as_round_percentages():
    axis = linear_axis("rate", [0, 0.06, None], "share", 4)
    assert [text for _, text in axis.ticks] == ["0%", "2%", "4%", "6%"]


@given(st.sets(st.integers(1, 200), min_size=1))
def test_each_cell_decodes_to_its_budget_and_to_the_shade_that_names_it(halves):
    budgets = [half / 2 for half in sorted(halves)]
    cells = {"settled_from_pct": [[*budgets, None, None]], "unshared": [[len(budgets) + 1]]}
    heat = HeatMap.of(PairGrid(policy="p", threshold_pp=0, systems=[], **cells), budgets)
    codes = base64.b64decode(heat.cells)
    *labels, never, unshared = (heat.legend[heat.shade_of[code]][1] for code in codes)
    for budget, label in zip(budgets, labels, strict=True):
        ends = [float(end) for end in label.removesuffix("%").split("–")]
        assert ends[0] <= budget <= ends[-1]
    assert never.startswith("not by") and unshared == "no shared task"
    assert len({style for style, _ in heat.legend}) == len(heat.legend)


@given(st.integers(31, 500))
def test_each_system_shares_a_window_with_its_neighbour(systems):
    spans = windows(systems)
    assert all(any(a <= rank < b for a, b in spans) for rank in range(1, systems))
    assert max(last for _, last in spans) == systems
