"""An entry as it is stored, and as it is hashed and shown."""

import hmac
from datetime import UTC, datetime

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import Raw, Struct

from tracedesk.audit.chain import Entry
from tracedesk.platform.sealing import derived_key
from tracedesk.platform.settings import Settings


class Event(Struct, kw_only=True, gc=False):
    at: datetime
    action: str
    actor_type: str
    actor_id: str | None
    actor_label: str
    target_type: str
    target_id: str | None
    target_label: str
    ip: str | None
    user_agent: str | None
    request_id: str | None
    details: Raw


class Row(Event, kw_only=True, gc=False):
    seq: int = 0
    prev_hash: bytes = b""
    hash: bytes = b""
    mac: bytes = b""

    def entry(self) -> Entry:
        """This shape is what is hashed, so it can never change for an entry that has been sealed."""
        return _present(
            seq=self.seq,
            at=rfc3339(self.at),
            action=self.action,
            actor=_present(type=self.actor_type, id=self.actor_id, label=self.actor_label),
            target=_present(type=self.target_type, id=self.target_id, label=self.target_label),
            ip=self.ip,
            user_agent=self.user_agent,
            request_id=self.request_id,
            details=msgspec.json.decode(self.details),
            prev_hash=self.prev_hash.hex(),
            hash=self.hash.hex(),
        )


EVENT_COLUMNS, COLUMNS = (", ".join(struct.__struct_fields__) for struct in (Event, Row))


class Secrets:
    """Neither is in the database."""

    def __init__(self, settings: Settings) -> None:
        self._mac_key = derived_key(settings.secret_key, "audit entries")
        self._signing_seed = derived_key(settings.audit_key or settings.secret_key, "audit checkpoints")

    @property
    def signing_key(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self._signing_seed)

    def mac(self, subject: str, value: bytes) -> bytes:
        return hmac.digest(self._mac_key, subject.encode() + b"\0" + value, "sha256")[:16]

    def vouches_for(self, log_id: str, row: Row) -> bool:
        return hmac.compare_digest(row.mac, self.mac(log_id, row.hash))


def subject_of_head(log_id: str, seq: int) -> str:
    return f"{log_id} ends at {seq}"


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _present(**fields: object) -> Entry:
    return {name: value for name, value in fields.items() if value is not None}
