from functools import cached_property

from tracedesk.client.transport import Resource
from tracedesk.client.types import Deletion, Record


class Project(Resource):
    """The key's own."""

    path = "projects"

    @cached_property
    def id(self) -> str:
        return str(self.get()["id"])

    def get(self) -> Record:
        return dict(self._transport.call("GET", "project"))

    def set_retention(self, days: int | None, *, confirm: str | None = None) -> Record:
        """A shorter one is a dry run unless `confirm` is the project's name."""
        return self._call(Record, "PATCH", self.id, body={"retention_days": days}, confirm=confirm)

    def erase_user(self, user_id: str, *, confirm: str | None = None) -> Deletion:
        """A dry run unless `confirm` is the user's id."""
        return self._call(Deletion, "DELETE", self.id, "users", user_id, "data", confirm=confirm)
