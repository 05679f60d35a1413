from collections.abc import Iterator, Sequence
from typing import Unpack

from tracedesk.client.transport import Resource
from tracedesk.client.types import Config, Definition, NewScore, Score, ScoreFilter


class ScoreConfigs(Resource):
    path = "score-configs"

    def put(self, name: str, definition: Definition) -> Config:
        """Create it, or give it a new version if anything differs."""
        return self._call(Config, "PUT", name, body=definition)

    def get(self, name: str, *, version: int | None = None) -> Config:
        return self._call(Config, "GET", name, version=version)

    def versions(self, name: str) -> Iterator[Config]:
        """Newest first."""
        return self._rows("versions", name, "versions")

    def list(self) -> Iterator[Config]:
        return self._rows("score_configs")

    def delete(self, name: str) -> None:
        self._call(object, "DELETE", name)


class Scores(Resource):
    path = "scores"

    def add(self, **score: Unpack[NewScore]) -> str:
        """Returns the score's id."""
        return self.add_many([score])[0]

    def add_many(self, scores: Sequence[NewScore]) -> list[str]:
        """Up to 1,000, all or nothing."""
        return self._call(dict[str, list[str]], "POST", body=list(scores))["ids"]

    def get(self, score_id: str) -> Score:
        return self._call(Score, "GET", score_id)

    def delete(self, score_id: str) -> None:
        self._call(object, "DELETE", score_id)

    def list(self, *, limit: int | None = None, **filters: Unpack[ScoreFilter]) -> Iterator[Score]:
        """Newest first."""
        return self._rows("scores", limit=limit, **filters)
