"""Questions about a finished report. Each is answered from its stored counts, with no replay."""

from typing import Annotated

from fastapi import Depends, Query, Request
from starlette.concurrency import run_in_threadpool

from suffice.analysis.report import Report
from suffice.api.deps import Paging
from suffice.api.routing import allow, api_router, follows
from suffice.models.base import Page
from suffice.models.config import BudgetPct, Rate, Scope, ThresholdPp
from suffice.models.report import Coverage, Holdout, Pair, PairGrid, Sensitivity, Sufficiency
from suffice.models.stored import Statement
from suffice.store.reports import open_report, opened
from suffice.store.tables.reports import ReportRow

router = api_router("reports")


async def _finished(id: str, request: Request) -> Report:
    # Only its progress, just read, shows that no other server has deleted what is in memory here.
    if getattr(request.state, "progress", None) and (report := opened.peek(id)):
        return report
    return await run_in_threadpool(open_report, request.app.state.database, id)


Finished = Annotated[Report, Depends(_finished)]


async def _targets(
    false_accept: Rate | None = None,
    false_reject: Rate | None = None,
    coverage_failure: Rate | None = None,
    unresolved: Rate | None = None,
) -> dict[str, float | None]:
    return {
        "false_accept": false_accept,
        "false_reject": false_reject,
        "coverage_failure": coverage_failure,
        "unresolved": unresolved,
    }


AskedTargets = Annotated[dict[str, float | None], Depends(_targets)]


@router.get("/reports/{id}/pairs")
@allow("viewer")
@follows(ReportRow)
def list_pairs(
    report: Finished,
    paging: Paging,
    policy: str | None = None,
    threshold_pp: ThresholdPp | None = None,
    budget_pct: BudgetPct | None = None,
    tested: str | None = None,
    baseline: str | None = None,
    unresolved: Rate | None = None,
) -> Page[Pair]:
    """Each ordered pair's verdict. The policy, threshold and budget default to the headline's."""
    pairs = report.pairs(
        policy=policy,
        threshold_pp=threshold_pp,
        budget_pct=budget_pct,
        tested=tested,
        baseline=baseline,
        unresolved=unresolved,
        offset=paging.offset,
        limit=paging.limit + 1,
    )
    return paging.page(pairs)


@router.get("/reports/{id}/pairs/curve")
@allow("viewer")
@follows(ReportRow)
def get_pair_curve(
    report: Finished,
    tested: str,
    baseline: str,
    policy: str | None = None,
    threshold_pp: ThresholdPp | None = None,
    unresolved: Rate | None = None,
) -> Page[Pair]:
    """One pair at every budget."""
    curve = report.pair_curve(
        tested, baseline, policy=policy, threshold_pp=threshold_pp, unresolved=unresolved
    )
    return Page(items=curve)


@router.get("/reports/{id}/pairs/grid")
@allow("viewer")
@follows(ReportRow)
def get_pair_grid(
    report: Finished,
    policy: str | None = None,
    threshold_pp: ThresholdPp | None = None,
    unresolved: Rate | None = None,
) -> PairGrid:
    """The budget from which each pair is settled."""
    return report.pair_grid(policy=policy, threshold_pp=threshold_pp, unresolved=unresolved)


@router.get("/reports/{id}/coverage")
@allow("viewer")
@follows(ReportRow)
def get_coverage(
    report: Finished, policy: str | None = None, budget_pct: BudgetPct | None = None
) -> Coverage:
    """How often each group falls short: by default for every policy, at the headline's budget."""
    return report.coverage(policy=policy, budget_pct=budget_pct)


@router.get("/reports/{id}/sufficiency")
@allow("viewer")
@follows(ReportRow)
def get_sufficiency(
    report: Finished,
    targets: AskedTargets,
    pairs: Annotated[list[str] | None, Query(max_length=25)] = None,
    policy: str | None = None,
    threshold_pp: ThresholdPp | None = None,
) -> Sufficiency:
    """The answers for other targets or scopes. Whatever is left out stays as in the config."""
    return report.sufficiency(
        targets=targets, pairs=pairs, policy=policy, threshold_pp=threshold_pp
    )


@router.get("/reports/{id}/statement")
@allow("viewer")
@follows(ReportRow)
def get_statement(
    report: Finished,
    targets: AskedTargets,
    pairs: Scope | None = None,
    policy: str | None = None,
    threshold_pp: ThresholdPp | None = None,
) -> Statement:
    """The paragraph to quote, for the given targets, scope, policy and threshold."""
    text = report.statement(targets=targets, pairs=pairs, policy=policy, threshold_pp=threshold_pp)
    return Statement(statement=text)


@router.get("/reports/{id}/sensitivity")
@allow("viewer")
@follows(ReportRow)
def get_sensitivity(
    report: Finished, targets: AskedTargets, pairs: Scope | None = None
) -> Sensitivity:
    """The minimum budget with one setting changed at a time."""
    return report.sensitivity(pairs=pairs, targets=targets)


@router.get("/reports/{id}/holdout")
@allow("viewer")
@follows(ReportRow)
def get_holdout(
    report: Finished,
    targets: AskedTargets,
    from_date: str | None = None,
    newer: Annotated[list[str] | None, Query()] = None,
    split: str | None = None,
    policy: str | None = None,
    threshold_pp: ThresholdPp | None = None,
) -> Holdout:
    """Whether a budget chosen on the older systems holds for the newer ones."""
    options = {"from_date": from_date, "newer": newer, "split": split}
    return report.holdout(options, targets=targets, policy=policy, threshold_pp=threshold_pp)
