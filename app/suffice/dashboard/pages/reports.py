"""A budget report: asking for it, its progress, its page and its files."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response

from suffice.api.deps import CurrentDatabase, CurrentSettings, Db
from suffice.api.downloads import download
from suffice.api.routes.report_questions import Finished
from suffice.api.routing import allow
from suffice.dashboard.forms import FormValues
from suffice.dashboard.replies import go_to, page
from suffice.dashboard.routing import page_router
from suffice.jobs.tasks.reports import submit_report
from suffice.models.config import ReportConfig
from suffice.models.plans import PlanConfig
from suffice.render.html.report import pairs_csv, rates_csv, report_page
from suffice.render.html.report_view import Controls, ReportView
from suffice.store import reports
from suffice.store.records import cancel, fetch, remove
from suffice.store.tables.datasets import DatasetRow
from suffice.store.tables.reports import ReportRow

router = page_router()


async def _controls(request: Request) -> Controls:
    return Controls.parse({name: text for name, text in request.query_params.items() if text})


Chosen = Annotated[Controls, Depends(_controls)]


@router.post("/datasets/{id}/reports")
@allow("runner")
def start_report(
    request: Request, id: str, form: FormValues, db: Db, settings: CurrentSettings
) -> Response:
    if "sensitivity" in form:
        form["sensitivity"] = {}
    # Boxes that aren't ticked aren't sent, and ticking no policy shouldn't mean the usual two.
    config = ReportConfig.parse({"policies": []} | form)
    return go_to(request, f"/reports/{submit_report(db, settings, id, config).id}")


@router.get("/reports/{id}")
@allow("viewer")
def show_report(
    request: Request, id: str, controls: Chosen, database: CurrentDatabase, db: Db
) -> Response:
    about = _about(db, id, controls)
    if about["job"].status != "succeeded":
        return page(request, "report_job.html", **about)
    view = ReportView(reports.open_report(database, id), controls)
    return page(request, "report.html", view=view, plan=_plan_for(view), **about)


@router.get("/reports/{id}/pair")
@allow("viewer")
def show_pair(
    request: Request,
    id: str,
    tested: str,
    baseline: str,
    controls: Chosen,
    report: Finished,
    db: Db,
) -> Response:
    view = ReportView(report, controls)
    curve = view.pair_curve(tested, baseline)
    return page(request, "pair.html", view=view, curve=curve, **_about(db, id, controls))


@router.get("/reports/{id}/report.html")
@allow("viewer")
def download_report(id: str, report: Finished, db: Db) -> Response:
    name = _about(db, id, Controls())["dataset"].name
    return download("report.html", report_page(report, name))


@router.get("/reports/{id}/rates.csv")
@allow("viewer")
def download_rates(controls: Chosen, report: Finished) -> Response:
    view = ReportView(report, controls)
    answers = report.sufficiency(targets=view.targets, pairs=view.pairs).answers
    return download("rates.csv", rates_csv(answers))


@router.get("/reports/{id}/pairs.csv")
@allow("viewer")
def download_pairs(controls: Chosen, report: Finished) -> Response:
    return download("pairs.csv", pairs_csv(ReportView(report, controls)))


@router.post("/reports/{id}/cancel")
@allow("runner")
def stop_report(request: Request, id: str, db: Db) -> Response:
    cancel(db, ReportRow, id)
    return go_to(request, f"/reports/{id}")


@router.post("/reports/{id}/delete")
@allow("runner")
def discard_report(request: Request, id: str, db: Db) -> Response:
    remove(db, ReportRow, id)
    return go_to(request, "/reports")


def _about(db: Db, id: str, controls: Controls) -> dict[str, Any]:
    job, chosen = fetch(db, ReportRow, id), controls.model_dump(exclude_none=True)
    dataset = fetch(db, DatasetRow, job.dataset_id)
    # A report reads its counts on a connection of its own. Holding two could drain the pool.
    db.close()

    def link(page: str = "", **more: str) -> str:
        """One of this report's pages or files, under the controls as they are."""
        return f"/reports/{id}{page}?{urlencode(chosen | more)}".removesuffix("?")

    return {"job": job, "dataset": dataset, "link": link}


def _plan_for(view: ReportView) -> PlanConfig:
    """A plan at the answer's budget. Its seed is drawn here, so that each format has one plan."""
    config, policy = view.result.config, view.policy_settings
    kind, _, baseline = view.pairs.partition(":")
    return PlanConfig(
        budget_pct=view.answer.budget_shown_pct,
        threshold_pp=view.threshold_pp,
        error_rate=policy.cutoff,
        coverage_slack=policy.coverage_slack or 0,
        group_by=config.group_by,
        errors=config.errors,
    ).settled([baseline if kind == "against" else view.result.systems[0].name])
