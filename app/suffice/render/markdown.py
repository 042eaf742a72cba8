"""A document as Markdown, in which users' text is never markup, a link or a mention."""

import re
from collections.abc import Iterable
from functools import lru_cache

from suffice.render.document import Block, Bullets, Grid, Heading
from suffice.words import printable

_MARKUP = re.compile(
    r"[\\`*\[\]<>|~&$#]"
    r"|(?<![^\W_])_+|_+(?![^\W_])"  # Inside a word, as in task ids, an underscore is only text.
    r"|:(?=[/\w])|(?<=www)\."  # Bare links and emoji.
    r"|^[-+](?![0-9])",  # A list or a rule.
    re.IGNORECASE,
)
_MENTION = re.compile(r"(?<!\w)@(?=\w)|#(?=[0-9])")


def to_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text, level):
                parts.append(f"{'#' * (level + 1)} {_escape(text)}")
            case Grid(headers, rows, text_columns):
                rule = ["---" if i < text_columns else "--:" for i in range(len(headers))]
                head, *body = ([_escape(cell) for cell in row] for row in (headers, *rows))
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body)))
            case Bullets(items):
                parts.append("\n".join(f"- {_escape(item)}" for item in items))
            case str(text):
                parts.append(_escape(text))
    return "\n\n".join(parts) + "\n"


@lru_cache(maxsize=4096)
def _escape(text: str) -> str:
    line = " ".join(printable(text).split())
    line = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), line)
    line = re.sub(r"^([0-9]+)([.)] )", r"\1\\\2", line)
    # A forge pings @name and links #12 even when they are escaped. A word joiner stops both.
    return _MENTION.sub(r"\g<0>&#8288;", line)
