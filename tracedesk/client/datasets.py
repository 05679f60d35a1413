from collections.abc import Iterator, Sequence
from typing import Any

from tracedesk.client.transport import Resource, given
from tracedesk.client.types import Case, CasesChanged, Deletion, NewCase, Record


class Datasets(Resource):
    path = "datasets"

    def put(self, name: str, *, description: str | None = None, metadata: Any = None) -> Record:
        """Create it, or replace its description and metadata."""
        return self._call(Record, "PUT", name, body=given(description=description, metadata=metadata))

    def get(self, name: str) -> Record:
        return self._call(Record, "GET", name)

    def delete(self, name: str, *, confirm: str | None = None) -> Deletion:
        """A dry run unless `confirm` is its name."""
        return self._call(Deletion, "DELETE", name, confirm=confirm)

    def put_cases(self, name: str, cases: Sequence[NewCase]) -> CasesChanged:
        """Up to 10,000, as one new version. The same cases again change nothing."""
        return self._call(CasesChanged, "POST", name, "items", body=cases)

    def remove_case(self, name: str, case_id: str) -> CasesChanged:
        return self._call(CasesChanged, "DELETE", name, "items", case_id)

    def cases(self, name: str, *, version: int | None = None) -> Iterator[Case]:
        """Pinned to one version, so that a change between two pages cannot mix them."""
        return self._rows("items", name, "items", version=self.get(name)["version"] if version is None else version)

    def start_run(self, name: str, run_name: str, *, version: int | None = None, metadata: Any = None) -> Record:
        return self._call(
            Record, "POST", name, "runs", body=given(name=run_name, dataset_version=version, metadata=metadata)
        )

    def runs(self, name: str) -> Iterator[Record]:
        return self._rows("runs", name, "runs")

    def list(self) -> Iterator[Record]:
        return self._rows("datasets")


class Runs(Resource):
    path = "runs"

    def get(self, run_id: str) -> Record:
        """With its `summary`."""
        return self._call(Record, "GET", run_id)

    def items(self, run_id: str) -> Iterator[Record]:
        """Each case, with the `traces` that answered it."""
        return self._rows("items", run_id, "items")

    def finish(self, run_id: str, *, error: str | None = None) -> Record:
        """With an `error`, as failed."""
        return self._call(Record, "POST", run_id, "finish", body={"status": "failed", "error": error} if error else {})
