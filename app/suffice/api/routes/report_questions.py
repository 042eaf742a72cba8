"""Questions about a finished report. Each is answered from its stored counts, with no replay."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from starlette.concurrency import run_in_threadpool

from suffice.analysis.report import Report
from suffice.api.deps import Paging
from suffice.api.routing import allow, api_router, followed, follows
from suffice.models.base import Page
from suffice.models.config import BudgetPct, Rate, Scope, ThresholdPp
from suffice.models.report import Coverage, Holdout, Pair, PairGrid, Sensitivity, Sufficiency
from suffice.models.stored import Statement
from suffice.store.reports import is_small, open_report, opened
from suffice.store.tables.reports import ReportRow

router = api_router("reports")


def question(path: str) -> Callable[[Callable[..., Any]], Any]:
    """Add a route that takes a `report`."""

    def add(endpoint: Callable[..., Any]) -> Any:
        @wraps(endpoint)
        async def answer(report: Report, **arguments: Any) -> Any:
            if is_small(report.result):
                # This takes a millisecond or two, and threads would spend as long on the GIL.
                return endpoint(report, **arguments)
            return await run_in_threadpool(endpoint, report, **arguments)

        return router.get(f"/reports/{{id}}/{path}")(allow("viewer")(follows(ReportRow)(answer)))

    return add


async def _finished(id: str, request: Request) -> Report:
    # Only its state, just read, shows that no other server has deleted what is in memory here.
    if followed(request) and (report := opened.peek(id)):
        return report
    return await run_in_threadpool(open_report, request.app.state.database, id)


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


async def _choice(policy: str | None = None, threshold_pp: ThresholdPp | None = None) -> Any:
    return {"policy": policy, "threshold_pp": threshold_pp}


Finished = Annotated[Report, Depends(_finished)]
Targets = Annotated[dict[str, float | None], Depends(_targets)]
Choice = Annotated[dict[str, Any], Depends(_choice)]


@question("pairs")
def list_pairs(
    report: Finished,
    paging: Paging,
    choice: Choice,
    budget_pct: BudgetPct | None = None,
    tested: str | None = None,
    baseline: str | None = None,
    unresolved: Rate | None = None,
) -> Page[Pair]:
    """Each ordered pair's verdict. The policy, threshold and budget default to the headline's."""
    pairs = report.pairs(
        **choice,
        budget_pct=budget_pct,
        tested=tested,
        baseline=baseline,
        unresolved=unresolved,
        offset=paging.offset,
        limit=paging.limit + 1,
    )
    return paging.page(pairs)


@question("pairs/curve")
def get_pair_curve(
    report: Finished, tested: str, baseline: str, choice: Choice, unresolved: Rate | None = None
) -> Page[Pair]:
    """One pair at every budget."""
    return Page(items=report.pair_curve(tested, baseline, **choice, unresolved=unresolved))


@question("pairs/grid")
def get_pair_grid(report: Finished, choice: Choice, unresolved: Rate | None = None) -> PairGrid:
    """The budget from which each pair is settled."""
    return report.pair_grid(**choice, unresolved=unresolved)


@question("coverage")
def get_coverage(
    report: Finished, policy: str | None = None, budget_pct: BudgetPct | None = None
) -> Coverage:
    """How often each group falls short: by default for every policy, at the headline's budget."""
    return report.coverage(policy=policy, budget_pct=budget_pct)


@question("sufficiency")
def get_sufficiency(
    report: Finished,
    targets: Targets,
    choice: Choice,
    pairs: Annotated[list[str] | None, Query(max_length=25)] = None,
) -> Sufficiency:
    """The answers for other targets or scopes. Whatever is left out stays as in the config."""
    return report.sufficiency(**choice, targets=targets, pairs=pairs)


@question("statement")
def get_statement(
    report: Finished, targets: Targets, choice: Choice, pairs: Scope | None = None
) -> Statement:
    """The paragraph to quote, for the given targets, scope, policy and threshold."""
    return Statement(statement=report.statement(**choice, targets=targets, pairs=pairs))


@question("sensitivity")
def get_sensitivity(report: Finished, targets: Targets, pairs: Scope | None = None) -> Sensitivity:
    """The minimum budget with one setting changed at a time."""
    return report.sensitivity(pairs=pairs, targets=targets)


@question("holdout")
def get_holdout(
    report: Finished,
    targets: Targets,
    choice: Choice,
    from_date: str | None = None,
    newer: Annotated[list[str] | None, Query()] = None,
    split: str | None = None,
) -> Holdout:
    """Whether a budget chosen on the older systems holds for the newer ones."""
    options = {"from_date": from_date, "newer": newer, "split": split}
    return report.holdout(options, **choice, targets=targets)
