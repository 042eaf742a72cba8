"""The files that CI keeps: Markdown for a pull request, the audit report and JUnit XML."""

from collections.abc import Iterator
from xml.etree import ElementTree

from suffice.models.comparison import Comparison
from suffice.models.gate import Gate
from suffice.models.standings import Standings
from suffice.render.comparing.comparison import audit_blocks, comparison_blocks
from suffice.render.comparing.standings import standings_blocks
from suffice.render.document import Block
from suffice.render.markdown import to_markdown
from suffice.words import printable

# CI shows a skipped test as green, so an inconclusive condition is an error instead.
_ELEMENTS = {"fail": "failure", "inconclusive": "error", "pass": "system-out"}


def summary_blocks(result: Standings | Comparison | Gate) -> Iterator[Block]:
    return standings_blocks(result) if isinstance(result, Standings) else comparison_blocks(result)


def summary_markdown(result: Standings | Comparison | Gate) -> str:
    return to_markdown(summary_blocks(result))


def audit_markdown(result: Comparison | Gate) -> str:
    return to_markdown(audit_blocks(result))


def junit_xml(gate: Gate) -> str:
    """One test case for each condition."""
    outcomes = [condition.outcome for condition in gate.conditions]
    totals = {
        "tests": str(len(outcomes)),
        "failures": str(outcomes.count("fail")),
        "errors": str(outcomes.count("inconclusive")),
    }
    root = ElementTree.Element("testsuites", totals)
    name = _legal(f"Gate: {gate.candidate} against {gate.baseline}")
    suite = ElementTree.SubElement(root, "testsuite", totals, name=name)
    for condition in gate.conditions:
        case = ElementTree.SubElement(suite, "testcase", classname="gate", name=condition.name)
        cause = {"type": condition.outcome, "message": _legal(condition.detail)}
        evidence = ElementTree.SubElement(
            case, _ELEMENTS[condition.outcome], {} if condition.outcome == "pass" else cause
        )
        evidence.text = _legal("\n".join([condition.detail, *condition.tasks]))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _legal(text: str) -> str:
    """XML has no spelling for control characters or for these two."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
