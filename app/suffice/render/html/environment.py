"""The template environment, and the styles and scripts that pages carry."""

import base64
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from suffice import words
from suffice.analysis.report.sentences import RATE_LABELS
from suffice.render.html import charts, labels

_HERE = Path(__file__).parent


def create_environment(*folders: Path) -> Environment:
    """The shared templates, and those under `folders`."""
    environment = Environment(
        loader=FileSystemLoader([folder / "templates" for folder in (_HERE, *folders)]),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(words=words, charts=charts, zip=zip)
    environment.filters.update(
        percent=words.percent,
        budget=words.budget,
        points=words.points,
        amount=words.amount,
        duration=words.duration,
        counted=words.count,
        whole="{:,.0f}".format,
        fixed=lambda value: words.BLANK if value is None else f"{value:.2f}",
        breakable=_breakable,
        as_typed=lambda value: repr(float(value)).removesuffix(".0"),
        short="{:.10g}".format,
        scope_name=labels.scope_name,
        minimum_name=labels.minimum_name,
        rate_label=RATE_LABELS.get,
        spaced=lambda name: name.replace("_", " "),
    )
    environment.tests["saving"] = labels.is_saving
    return environment


def _breakable(name: str) -> Markup:
    """A name that may wrap after its underscores and slashes, and keeps its own direction."""
    return Markup("<bdi>%s</bdi>") % Markup("<wbr>").join(re.split(r"(?<=[_/])", name))


@dataclass(frozen=True)
class Bundle:
    """Every asset of one kind, joined into one text."""

    text: str
    sha256: bytes

    @classmethod
    def of(cls, suffix: str, *folders: Path) -> Self:
        files = [file for f in (_HERE, *folders) for file in sorted(f.glob(f"assets/*.{suffix}"))]
        text = "\n".join(file.read_text("utf-8") for file in files)
        return cls(text, hashlib.sha256(text.encode()).digest())

    @property
    def csp_source(self) -> str:
        return f"'sha256-{base64.b64encode(self.sha256).decode()}'"


def content_policy(style: str, script: str, *more: str) -> str:
    """Nothing may load or run but these two sources, so no page can reach another host."""
    closed = "default-src 'none'; base-uri 'none'; img-src data:"
    return "; ".join([closed, f"style-src {style}", f"script-src {script}", *more])
