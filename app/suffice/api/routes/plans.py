"""Plans for a partial run, and verdicts on one. Neither is stored: a plan is its config."""

from typing import Annotated

from fastapi import Query, Response

from suffice.analysis.plans import make_plan
from suffice.analysis.verdict import judge_partial_run
from suffice.api.deps import Db
from suffice.api.downloads import download, gives_file
from suffice.api.routing import allow, api_router
from suffice.models.plans import PartialVerdict, Plan, PlanConfig, PlanDownload, VerdictRequest
from suffice.render.plans import export_plan
from suffice.store.datasets import load_attempts

router = api_router("plans")


@router.post("/datasets/{id}/plans")
@allow("viewer")
def create_plan(id: str, config: PlanConfig, db: Db) -> Plan:
    """The tasks to run for a budget. Keep the reply: the verdict needs it."""
    return make_plan(load_attempts(db, id), config)


@router.get("/datasets/{id}/plan", **gives_file("txt", "csv", "json"))
@allow("viewer")
def download_plan(id: str, query: Annotated[PlanDownload, Query()], db: Db) -> Response:
    """A plan as a file, with its seed in the name. Give a seed to get one plan in two formats."""
    config = PlanConfig(**query.model_dump(exclude={"format", "part"}))
    plan = make_plan(load_attempts(db, id), config)
    suffix = "txt" if query.format == "ids" else query.format
    name = f"plan-{config.budget_pct:g}pct-seed-{plan.seed}.{suffix}"
    return download(name, export_plan(plan, query.format, query.part))


@router.post("/datasets/{id}/verdicts")
@allow("viewer")
def create_verdict(id: str, body: VerdictRequest, db: Db) -> PartialVerdict:
    """Judge a finished partial run against each baseline."""
    return judge_partial_run(load_attempts(db, id), body)
