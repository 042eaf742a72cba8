"""The leaderboard, two systems side by side, and a release gate."""

from fastapi import Request, Response

from suffice.api.deps import CurrentCaller, Db
from suffice.api.downloads import download
from suffice.api.routes.comparisons import compare_systems, rank_systems
from suffice.api.routes.gates import create_gate, get_gate
from suffice.api.routing import allow
from suffice.dashboard.forms import FormValues
from suffice.dashboard.replies import go_to, page
from suffice.dashboard.routing import page_router
from suffice.errors import InputError
from suffice.models.comparison import CompareConfig
from suffice.models.gate import GateConfig
from suffice.models.standings import LeaderboardConfig
from suffice.render.comparing.comparison import CONDITION_NAMES
from suffice.store.datasets import get_dataset
from suffice.store.tables.datasets import DatasetRow

router = page_router()


@router.get("/datasets/{id}/leaderboard")
@allow("viewer")
def leaderboard_page(request: Request, id: str, db: Db, incomplete: bool = False) -> Response:
    config = LeaderboardConfig.parse({"min_completeness": 0} if incomplete else None)
    try:
        standings, reason = rank_systems(id, db, config), ""
    except InputError as error:
        standings, reason = None, str(error)
    shown = {"standings": standings, "reason": reason, "incomplete": incomplete}
    return page(request, "leaderboard.html", dataset=get_dataset(db, id), **shown)


@router.get("/datasets/{id}/compare")
@allow("viewer")
def compare_page(
    request: Request, id: str, db: Db, candidate: str = "", baseline: str = ""
) -> Response:
    dataset = get_dataset(db, id)
    names = [one.name for one in sorted(dataset.systems, key=lambda one: -one.score_bounds[0])]
    candidate = candidate or names[0]
    baseline = baseline or next((name for name in names if name != candidate), candidate)
    pair = {"candidate": candidate, "baseline": baseline}
    try:
        comparison, reason = compare_systems(id, CompareConfig.parse(pair), db), ""
    except InputError as error:
        # The page stays, so that another pair can be chosen.
        comparison, reason = None, str(error)
    shown = {"dataset": dataset, "names": names, "comparison": comparison, "reason": reason}
    return page(request, "compare.html", **shown, **pair)


@router.get("/datasets/{id}/compare.json")
@allow("viewer")
def download_comparison(id: str, db: Db, candidate: str, baseline: str) -> Response:
    config = CompareConfig.parse({"candidate": candidate, "baseline": baseline})
    text = compare_systems(id, config, db).model_dump_json()
    return download("comparison.json", text)


@router.post("/datasets/{id}/gates")
@allow("runner")
def run_gate(
    request: Request, id: str, form: FormValues, db: Db, caller: CurrentCaller
) -> Response:
    gate = create_gate(id, GateConfig.parse(form), db, caller, Response())
    return go_to(request, f"/gates/{gate.id}")


@router.get("/gates/{id}")
@allow("viewer")
def gate_page(request: Request, id: str, db: Db) -> Response:
    gate = get_gate(id, db)
    dataset = db.get(DatasetRow, gate.dataset_id)
    return page(request, "gate.html", gate=gate, dataset=dataset, condition_names=CONDITION_NAMES)
