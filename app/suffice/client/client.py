"""A server's resources, behind one object."""

import os
from functools import cached_property
from typing import Self

import httpx

from suffice.client.base import Http
from suffice.errors import InputError
lazy from suffice.client.comparisons import Comparisons
lazy from suffice.client.datasets import Datasets
lazy from suffice.client.gates import Gates
lazy from suffice.client.grading import Grading
lazy from suffice.client.keys import Keys
lazy from suffice.client.plans import Plans
lazy from suffice.client.reports import Reports
lazy from suffice.client.runs import Runs

DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """A Suffice server. The key defaults to SUFFICE_API_KEY. Threads may share a client."""

    datasets = cached_property(lambda self: Datasets(self.http))
    reports = cached_property(lambda self: Reports(self.http))
    plans = cached_property(lambda self: Plans(self.http))
    runs = cached_property(lambda self: Runs(self.http))
    comparisons = cached_property(lambda self: Comparisons(self.http))
    gates = cached_property(lambda self: Gates(self.http))
    grading = cached_property(lambda self: Grading(self.http))
    keys = cached_property(lambda self: Keys(self.http))

    def __init__(
        self,
        url: str = DEFAULT_URL,
        api_key: str | None = None,
        *,
        timeout: float = 600,
        retries: int = 6,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        api_key = api_key or os.environ.get("SUFFICE_API_KEY")
        try:
            self._client = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={"Authorization": f"Bearer {api_key.strip()}"} if api_key else None,
                timeout=httpx.Timeout(timeout, connect=10),
                transport=transport,
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"The server's URL or the API key is malformed: {error}") from None
        self.http = Http(self._client, retries)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
