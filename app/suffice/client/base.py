"""Requests to a server: typed replies, errors as exceptions, and retries that are safe."""

import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from suffice.errors import InputError, SufficeError, UnavailableError
from suffice.models.base import Page
from suffice.models.problem import Problem

RETRIED_STATUSES = (429, 502, 503, 504)
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5


class Http:
    def __init__(self, client: httpx.Client, retries: int) -> None:
        self._client, self._retries = client, retries

    def get[Reply: BaseModel](self, model: type[Reply], path: str, **params: Any) -> Reply:
        return self._parse(model, self.send("GET", path, params))

    def post[Reply: BaseModel](
        self, model: type[Reply], path: str, body: Any = None, *, repeatable: bool = False
    ) -> Reply:
        """Send a model or plain data as JSON. The server keeps no receipt of a `repeatable` one."""
        content = None if body is None else _json(body)
        headers = {"Content-Type": "application/json"} | (
            {"Idempotency-Key": ""} if repeatable else {}
        )
        return self._parse(model, self.send("POST", path, None, headers, content=content))

    def upload[Reply: BaseModel](
        self, model: type[Reply], path: str, files: list[tuple[str, Any]], **fields: Any
    ) -> Reply:
        """Send a form. A file is (field, (name, content)); a field that isn't text is JSON."""
        data = {k: v if isinstance(v, str) else _json(v) for k, v in _given(fields).items()}
        return self._parse(model, self.send("POST", path, files=files, data=data))

    def download(self, path: str, **params: Any) -> bytes:
        return self.send("GET", path, params).content

    def items[Reply: BaseModel](
        self, model: type[Reply], path: str, **params: Any
    ) -> Iterator[Reply]:
        """Every item of a paged list, fetched as it is needed."""
        while True:
            page = self.get(Page[model], path, **params)  # type: ignore[valid-type]
            yield from page.items
            if page.next is None:
                return
            # Only its query is followed, so the key goes to no other address.
            query = httpx.URL(page.next).params
            params = {name: query.get_list(name) for name in query}

    def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        **body: Any,
    ) -> httpx.Response:
        # Every try carries the same key, so the server acts on only one of them.
        headers = {"Idempotency-Key": uuid.uuid4().hex, **(headers or {})}
        for tries in range(self._retries + 1):
            if tries:
                time.sleep(min(FIRST_PAUSE_SECONDS * 2 ** (tries - 1), LONGEST_PAUSE_SECONDS))
            try:
                response = self._client.request(
                    method, quote(path), params=_given(params or {}), headers=headers, **body
                )
            except httpx.UnsupportedProtocol, httpx.LocalProtocolError, httpx.InvalidURL:
                raise InputError(
                    "The server's URL or the API key is malformed. Write the URL as http://HOST:PORT."
                ) from None
            except httpx.TransportError as cause:
                error: SufficeError = UnavailableError(
                    f"Can't reach {self._address}: {cause}. Is `suffice serve` running there?"
                )
                continue
            # If a repeated DELETE finds nothing, the try whose reply was lost did the work.
            if response.is_success or (tries and (method, response.status_code) == ("DELETE", 404)):
                return response
            error = self._refusal(response)
            if response.status_code not in RETRIED_STATUSES:
                break
        raise error

    @property
    def _address(self) -> str:
        return str(self._client.base_url.copy_with(userinfo=b""))

    def _refusal(self, response: httpx.Response) -> SufficeError:
        try:
            return self._parse(Problem, response).as_error()
        except UnavailableError as foreign:
            return foreign

    def _parse[Reply: BaseModel](self, model: type[Reply], response: httpx.Response) -> Reply:
        try:
            return model.model_validate_json(response.content)
        except ValidationError:
            raise UnavailableError(
                f"{self._address} answered {response.status_code}, but not as this version of"
                " Suffice does. Check the URL and the server's version."
            ) from None


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _json(body: Any) -> str:
    """A model sends only what was set, so the server's own defaults and checks apply."""
    if isinstance(body, BaseModel):
        return body.model_dump_json(exclude_unset=True)
    return to_json(body).decode()
