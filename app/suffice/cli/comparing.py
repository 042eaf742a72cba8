"""What `compare` and `gate` share: a price table to read, and files to write."""

from pathlib import Path
from typing import Annotated

from suffice.cli.output import flag, load_config, write_file
lazy from suffice.models.comparison import Comparison
lazy from suffice.models.gate import Gate
lazy from suffice.models.prices import PriceTable
lazy from suffice.render.comparing.files import audit_markdown

MarkdownFile = Annotated[
    Path | None, flag(value="FILE", help="Write a summary for a pull request.", panel="Files")
]
AuditFile = Annotated[
    Path | None, flag(value="FILE", help="Write the audit report: Markdown or .json", panel="Files")
]


def price_table(typed: str | None, server: str | None) -> PriceTable | str | None:
    if typed is None or (server and not Path(typed).is_file()):
        return typed
    return load_config(PriceTable, Path(typed))


def write_audit(file: Path, result: Comparison | Gate) -> None:
    as_data = file.suffix.lower() == ".json"
    write_file(file, result.model_dump_json(indent=2) if as_data else audit_markdown(result))
