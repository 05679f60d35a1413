from collections.abc import Iterator

from tracedesk.client.transport import Resource, TracedeskError, Transport, bearer
from tracedesk.client.types import Deletion, Record


class AdminClient(Resource):
    """The operator's API. `token` defaults to `TRACEDESK_ADMIN_TOKEN`."""

    path = "admin"

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        credential = bearer(token, "TRACEDESK_ADMIN_TOKEN", "the value that the server was started with")
        super().__init__(Transport(url, credential))

    def organisations(self, *, q: str | None = None, requesting: bool = False) -> Iterator[Record]:
        return self._rows("organisations", "orgs", q=q, requesting=requesting)

    def organisation(self, org_id: str) -> Record:
        return self._call(Record, "GET", "orgs", org_id)

    def create_organisation(self, name: str, plan: str, owner_email: str) -> Record:
        return self._call(Record, "POST", "orgs", body={"name": name, "plan": plan, "owner_email": owner_email})

    def set_plan(self, org_id: str, plan: str) -> Record:
        return self._call(Record, "PUT", "orgs", org_id, "plan", body={"plan": plan})

    def answer_upgrade_request(self, org_id: str, *, approve: bool) -> Record:
        return self._call(Record, "POST", "orgs", org_id, "upgrade-request", "approve" if approve else "decline")

    def set_suspended(self, org_id: str, suspended: bool) -> Record:
        return self._call(Record, "PATCH", "orgs", org_id, body={"suspended": suspended})

    def delete_organisation(self, org_id: str, *, confirm: str | None = None) -> Record:
        return self._call(Record, "DELETE", "orgs", org_id, confirm=confirm)

    def invite_owner(self, org_id: str, email: str) -> Record:
        return self._call(Record, "POST", "orgs", org_id, "invitations", body={"email": email})

    def accounts(self, *, q: str | None = None) -> Iterator[Record]:
        return self._rows("accounts", "accounts", q=q)

    def set_disabled(self, account: str, disabled: bool) -> Record:
        """Here and below, `account` is an id or an email address."""
        return self._call(Record, "PATCH", "accounts", self._account_id(account), body={"disabled": disabled})

    def delete_account(self, account: str, *, confirm: str | None = None) -> Deletion:
        return self._call(Deletion, "DELETE", "accounts", self._account_id(account), confirm=confirm)

    def recovery_link(self, account: str) -> Record:
        return self._call(Record, "POST", "accounts", self._account_id(account), "recovery-link")

    def _account_id(self, account: str) -> str:
        return id_by_email(account, self.accounts(q=account)) if "@" in account else account


def id_by_email(email: str, people: Iterator[Record]) -> str:
    for person in people:
        if person["email"] == email.lower():
            return str(person["id"])
    raise TracedeskError(f"there is nobody with the address {email}")
