"""The report as one page that needs no server, and as CSV."""

import base64
from collections.abc import Iterable, Iterator
from functools import cache
from operator import attrgetter

from jinja2 import Template

from suffice.analysis.board import SPEND_MEASURES
from suffice.analysis.report import Report
from suffice.models.report import Answer, CurvePoint, Pair
from suffice.render.html.environment import Bundle, content_policy, create_environment
from suffice.render.html.report_view import Controls, ReportView
from suffice.render.spreadsheet import as_csv

# The file holds a view for each threshold and scope, so only the first few of each are offered.
FILE_THRESHOLDS, FILE_SCOPES = 5, 3


def report_page(report: Report, name: str = "results") -> str:
    """The report as a self-contained page. `name` says whose results these are."""
    config = report.result.config
    thresholds, scopes = config.thresholds_pp[:FILE_THRESHOLDS], config.pairs[:FILE_SCOPES]
    views = [
        ReportView(report, Controls(threshold_pp=threshold, pairs=pairs))
        for threshold in thresholds
        for pairs in scopes
    ]
    style, script = Bundle.of("css"), Bundle.of("js")
    return _file_template().render(
        name=name,
        view=views[0],
        other_views=views[1:],
        thresholds=thresholds,
        scopes=scopes,
        style=style.text,
        script=script.text,
        content_policy=content_policy(style.csp_source, script.csp_source),
        json_url=_data_url("application/json", report.result.model_dump_json()),
        csv_url=_data_url("text/csv", rates_csv(report.result.answers)),
    )


def rates_csv(answers: Iterable[Answer]) -> str:
    question = ["policy", "threshold_pp", "pairs"]
    rates = [name for name in CurvePoint.model_fields if name not in SPEND_MEASURES]
    rows = (
        attrgetter(*question)(answer) + attrgetter(*rates)(point)
        for answer in answers
        for point in answer.curve
    )
    return as_csv([question + rates, *rows])


def pairs_csv(view: ReportView) -> Iterator[str]:
    """One tested system at a time, since 500 systems have a quarter of a million pairs."""
    yield as_csv([Pair.model_fields])
    for system in view.result.systems:
        yield as_csv(vars(pair).values() for pair in view.verdicts(system.name))


@cache
def _file_template() -> Template:
    return create_environment().get_template("report/file.html")


def _data_url(media_type: str, text: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(text.encode()).decode()}"
