"""A server's resources, behind one object."""

import os
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import httpx

from suffice.client.base import Http
from suffice.errors import InputError

if TYPE_CHECKING:
    from suffice.client.comparisons import Comparisons
    from suffice.client.datasets import Datasets
    from suffice.client.gates import Gates
    from suffice.client.grading import Grading
    from suffice.client.keys import Keys
    from suffice.client.plans import Plans
    from suffice.client.reports import Reports
    from suffice.client.runs import Runs

DEFAULT_URL = "http://127.0.0.1:8000"


def _resource(name: str) -> Any:
    """The class of that name, from its own module, which loads on first use."""
    return cached_property(
        lambda self: getattr(import_module(f"suffice.client.{name.lower()}"), name)(self.http)
    )


class Client:
    """A Suffice server. The key defaults to SUFFICE_API_KEY. Threads may share a client."""

    datasets: Datasets = _resource("Datasets")
    reports: Reports = _resource("Reports")
    plans: Plans = _resource("Plans")
    runs: Runs = _resource("Runs")
    comparisons: Comparisons = _resource("Comparisons")
    gates: Gates = _resource("Gates")
    grading: Grading = _resource("Grading")
    keys: Keys = _resource("Keys")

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
