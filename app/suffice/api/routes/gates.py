"""Release gates. A decision can be read in several forms, and never changed or deleted."""

from fastapi import Response

from suffice.analysis import comparing
from suffice.api.collection import Collection
from suffice.api.deps import CurrentCaller, Db
from suffice.api.downloads import Markdown, Xml
from suffice.api.routing import allow, api_router
from suffice.models.gate import Gate, GateConfig, GateListing, Outcome
from suffice.render.comparing.files import audit_markdown, junit_xml, summary_markdown
from suffice.store.datasets import load_attempts
from suffice.store.prices import with_prices
from suffice.store.records import add, read
from suffice.store.tables.gates import GateRow

router = api_router("gates")
stored = Collection(router, "/gates", GateRow, Gate)
stored.add_list(GateListing, dataset_id=str, candidate=str, outcome=Outcome)
stored.add_get()


@router.post("/datasets/{id}/gates", status_code=201)
@allow("runner")
def create_gate(
    id: str, config: GateConfig, db: Db, caller: CurrentCaller, response: Response
) -> Gate:
    """Decide a gate and store the decision. It is a 201 whatever the `outcome`."""
    gate = comparing.gate(load_attempts(db, id), with_prices(db, config))
    row = GateRow(
        dataset_id=id,
        created_by=caller.name,
        candidate=gate.candidate,
        baseline=gate.baseline,
        outcome=gate.outcome,
        result=gate.model_dump(mode="json"),
    )
    return stored.created(response, add(db, row))


def get_gate(id: str, db: Db) -> Gate:
    return read(db, Gate, GateRow, id)


@router.get("/gates/{id}/audit", response_class=Markdown)
@allow("viewer")
def get_gate_audit(id: str, db: Db) -> str:
    return audit_markdown(get_gate(id, db))


@router.get("/gates/{id}/summary", response_class=Markdown)
@allow("viewer")
def get_gate_summary(id: str, db: Db) -> str:
    """For a pull request."""
    return summary_markdown(get_gate(id, db))


@router.get("/gates/{id}/junit", response_class=Xml)
@allow("viewer")
def get_gate_junit(id: str, db: Db) -> str:
    """One test case for each condition. An inconclusive one is an error."""
    return junit_xml(get_gate(id, db))
