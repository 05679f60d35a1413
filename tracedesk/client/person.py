from collections.abc import Iterator, Sequence
from typing import Literal, Self, cast

from tracedesk.client.admin import id_by_email
from tracedesk.client.audit import AuditLog, Webhooks
from tracedesk.client.transport import Resource, Transport, given
from tracedesk.client.types import Record


class PersonClient(Resource):
    """What no key may do: managing members and keys. It acts as a signed-in person."""

    path = "projects"

    def __init__(self, url: str | None = None, cookie: str = "") -> None:
        super().__init__(Transport(url, {"Cookie": cookie}))
        self._transport.headers["Origin"] = self._transport.url
        self.cookie = cookie

    @classmethod
    def sign_in(cls, url: str | None, email: str, password: str, code: str | None = None) -> Self:
        transport = Transport(url, {})
        transport.call("POST", "auth", "login", body=given(email=email, password=password, code=code))
        return cls(url, transport.last_cookie)

    def sign_out(self) -> None:
        self._transport.call("POST", "auth", "logout")

    def me(self) -> Record:
        return cast(Record, self._transport.call("GET", "auth", "me"))

    def my_queues(self) -> Sequence[Record]:
        return cast(list[Record], self._transport.call("GET", "auth", "me", "queues")["queues"])

    def set_daily_mail(self, enabled: bool, timezone: str = "UTC") -> Record:
        body = {"enabled": enabled, "timezone": timezone}
        return cast(Record, self._transport.call("PUT", "auth", "me", "daily-mail", body=body))

    def create_project(self, org_id: str, name: str) -> Record:
        return cast(Record, self._transport.call("POST", "orgs", org_id, "projects", body={"name": name}))

    def delete_project(self, project_id: str, *, confirm: str | None = None) -> Record:
        return self._call(Record, "DELETE", project_id, confirm=confirm)

    def projects_of(self, org_id: str) -> Sequence[Record]:
        """Deleted ones too."""
        return cast(list[Record], self._transport.call("GET", "orgs", org_id, "projects")["projects"])

    def restore_project(self, org_id: str, project_id: str) -> Record:
        return cast(Record, self._transport.call("POST", "orgs", org_id, "projects", project_id, "restore"))

    def delete_organisation(self, org_id: str, *, confirm: str | None = None) -> Record:
        return cast(Record, self._transport.call("DELETE", "orgs", org_id, query={"confirm": confirm}))

    def organisation_log(self, org_id: str) -> AuditLog:
        return AuditLog(self._transport, "orgs", org_id, "audit")

    def webhooks(self, tenant: Literal["projects", "orgs"], id: str) -> Webhooks:
        return Webhooks(self._transport, tenant, id, "webhooks")

    def access_review(self, project_id: str, format: str = "csv") -> Iterator[bytes]:
        return self._transport.download("projects", project_id, "access-review", query={"format": format})

    def usage(self, org_id: str) -> Record:
        return cast(Record, self._transport.call("GET", "orgs", org_id, "usage"))

    def members(self, project_id: str) -> Iterator[Record]:
        return self._rows("members", project_id, "members")

    def invite(
        self, project_id: str, email: str, role: str, *, queues: Sequence[str] = (), until: str | None = None
    ) -> Record:
        body = given(email=email, role=role, queues=queues, until=until)
        return self._call(Record, "POST", project_id, "invitations", body=body)

    def invite_to_organisation(self, org_id: str, email: str, role: str, *, until: str | None = None) -> Record:
        body = given(email=email, role=role, until=until)
        return cast(Record, self._transport.call("POST", "orgs", org_id, "invitations", body=body))

    def invitations(self, org_id: str) -> Iterator[Record]:
        return self._transport.rows("invitations", "orgs", org_id, "invitations", query={}, limit=None)

    def withdraw_invitation(self, org_id: str, invitation_id: str) -> None:
        self._transport.call("DELETE", "orgs", org_id, "invitations", invitation_id)

    def set_role(self, project_id: str, member: str, role: str, *, until: str | None = None) -> Record:
        """Here and below, `member` is an account's id or its email address."""
        body = given(role=role, until=until)
        return self._call(Record, "PUT", project_id, "members", self._member_id(project_id, member), body=body)

    def remove_member(self, project_id: str, member: str) -> None:
        self._call(object, "DELETE", project_id, "members", self._member_id(project_id, member))

    def keys(self, project_id: str) -> Iterator[Record]:
        return self._rows("keys", project_id, "keys")

    def create_key(self, project_id: str, name: str, scopes: Sequence[str], *, expires_at: str | None = None) -> Record:
        return self._call(
            Record, "POST", project_id, "keys", body=given(name=name, scopes=scopes, expires_at=expires_at)
        )

    def revoke_key(self, project_id: str, key_id: str) -> Record:
        return self._call(Record, "DELETE", project_id, "keys", key_id)

    def _member_id(self, project_id: str, member: str) -> str:
        return id_by_email(member, self.members(project_id)) if "@" in member else member
