"""Replies that are files, or text other than JSON."""

from collections.abc import Iterator
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse

_MEDIA_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "txt": "text/plain",
}


class Markdown(Response):
    media_type = "text/markdown"


class Xml(Response):
    media_type = "application/xml"


def gives_file(*suffixes: str) -> dict[str, Any]:
    """The options of a route that replies with a `download`."""
    content: dict[str, Any] = {_MEDIA_TYPES[suffix]: {} for suffix in suffixes}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def download(name: str, content: str | bytes | Iterator[str] | Iterator[bytes]) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    reply = StreamingResponse if isinstance(content, Iterator) else Response
    return reply(content, 200, headers, _MEDIA_TYPES[name.rpartition(".")[2]])  # type: ignore[arg-type]
