from typing import Any

from tracedesk.client.transport import Resource, given
from tracedesk.client.types import Record


class Reports(Resource):
    """`name` is a score's. The keyword arguments are the routes' query parameters, with `from_` for `from`."""

    path = "score-configs"

    def trend(self, name: str, **query: Any) -> Record:
        return self._call(Record, "GET", name, "trend", **query)

    def cost_quality(self, name: str, **query: Any) -> Record:
        return self._call(Record, "GET", name, "cost-quality", **query)

    def calibration(self, name: str, **query: Any) -> Record:
        return self._call(Record, "GET", name, "calibration", **query)

    def disagreements(self, name: str, **query: Any) -> list[Record]:
        return self._call(dict[str, list[Record]], "GET", name, "disagreements", **query)["disagreements"]


class Prices(Resource):
    """In dollars for a million tokens."""

    path = "prices"

    def put(self, model: str, *, input: float, output: float, cached_input: float | None = None) -> Record:
        return self._call(Record, "PUT", model, body=given(input=input, output=output, cached_input=cached_input))

    def delete(self, model: str) -> None:
        self._call(object, "DELETE", model)

    def list(self) -> Record:
        """`prices`, and the `unpriced` models that are in use."""
        return self._call(Record, "GET")
