"""Datasets on a server."""

from typing import Any, Literal

from suffice.client.resources import Deletable
from suffice.models.stored import Dataset, DatasetVersion
from suffice.models.summary import VersionDiff
lazy from suffice.attempts import Attempts
lazy from suffice.attempts.parquet import unpack
lazy from suffice.readers import Source, read_attempts
lazy from suffice.render.export import to_parquet


class Datasets(Deletable[Dataset, DatasetVersion]):
    """Results are read here and only their attempts go up, so transcripts stay on this machine."""

    _path, _whole, _listed, _main_filter = "/v1/datasets", Dataset, DatasetVersion, "name"

    def create(self, results: Attempts | Source, name: str | None = None) -> Dataset:
        """Store a path, a DataFrame, or what `suffice.read` returned."""
        return self._http.upload(Dataset, "/v1/datasets", self._file(results), name=name)

    def add(self, id: str, results: Attempts | Source, name: str | None = None) -> Dataset:
        """A new version, in which these systems are added or replace those of the same name."""
        path = f"/v1/datasets/{id}/versions"
        return self._http.upload(Dataset, path, self._file(results, base_id=id), name=name)

    def resolve(self, id_or_name: str) -> str:
        """The id of the newest version of that name. Anything else is taken for an id."""
        return next((version.id for version in self.list(id_or_name)), id_or_name)

    def diff(self, id: str, against: str | None = None) -> VersionDiff:
        """What a version changes, by default against its parent."""
        return self._http.get(VersionDiff, f"/v1/datasets/{id}/diff", against=against)

    def attempts(self, id: str) -> Attempts:
        """A version's attempts, ready for any function of the library."""
        return unpack(self.export(id, "parquet"))

    def export(self, id: str, format: Literal["csv", "parquet"] = "csv") -> bytes:
        return self._http.download(f"/v1/datasets/{id}/export", format=format)

    def _file(
        self, results: Attempts | Source, base_id: str | None = None
    ) -> list[tuple[str, Any]]:
        if not isinstance(results, Attempts):
            # The version that is added to supplies the task list that some formats lack.
            results = read_attempts(results, base=self.attempts(base_id) if base_id else None)
        return [("file", ("results.parquet", to_parquet(results)))]
