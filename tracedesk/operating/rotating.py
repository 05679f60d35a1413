"""Changing the secret key. Afterwards the old one opens nothing in the database, and vouches for nothing in it."""

import hmac
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg
from msgspec.structs import replace

from tracedesk.audit.actions import Action
from tracedesk.audit.entries import Secrets, subject_of_head
from tracedesk.audit.webhooks import delivering
from tracedesk.auth import codes
from tracedesk.auth.sso import providers
from tracedesk.platform import mailing, migrating
from tracedesk.platform.access import SYSTEM
from tracedesk.platform.errors import StartupError
from tracedesk.platform.sealing import fingerprint_of
from tracedesk.platform.settings import Settings

_AT_ONCE = 10_000
_SEALED = {
    ("accounts", "totp_secret"): codes.SECRET_SEAL,
    ("providers", "client_secret"): providers.SEAL,
    ("webhooks", "url"): delivering.SEAL,
    ("webhooks", "secret"): delivering.SEAL,
    ("outbox", "message"): mailing.SEAL,
}
# For each table with a `mac`: the columns that it follows from, and how they give its subject and value.
_VOUCHED: dict[str, tuple[str, Callable[..., tuple[str, bytes]]]] = {
    "audit_entries": ("log_id, hash", lambda log, hash: (log.hex, hash)),
    "audit_heads": ("log_id, seq, hash", lambda log, seq, hash: (subject_of_head(log.hex, seq), hash)),
    "audit_keys": ("public_key", lambda key: ("key", key.encode())),
}
_RECORD = """
INSERT INTO audit_inbox (log_id, org_id, action, actor_type, actor_label, target_type, target_id, target_label, details)
SELECT id, id, %s, %s, %s, %s, replace(id::text, '-', ''), name, '{}' FROM organisations
"""


def rotate_key(old: Settings, new_key: str) -> None:
    """All or nothing. Doing it again, once it has been done, changes nothing."""
    new = replace(old, secret_key=new_key)
    with migrating.as_owner(old) as connection:
        driver = migrating.driver_of(connection)
        if migrating.revision_of(connection) is None:
            raise StartupError("this database has never been used by Tracedesk, so it has no key to rotate")
        if driver.execute("SELECT key_fingerprint FROM installation").fetchone() == (fingerprint_of(new_key),):
            return
        migrating.check_secret_key(connection, old.secret_key)
        migrating.require_no_server(driver)
        migrating.upgrade(connection, old)
        driver.execute("SET LOCAL statement_timeout = 0")
        for (table, column), seal in _SEALED.items():
            for id, sealed in driver.execute(f"SELECT id, {column} FROM {table} WHERE {column} IS NOT NULL").fetchall():
                with suppress(ValueError):  # what was damaged already is left as it is
                    resealed = seal.close(new, seal.open(old, sealed))
                    driver.execute(f"UPDATE {table} SET {column} = %s WHERE id = %s", [resealed, id])
        for table in _VOUCHED:
            _vouch_anew(driver, table, Secrets(old), Secrets(new))
        action = Action.SECRET_KEY_ROTATED
        driver.execute(_RECORD, [action.verb, SYSTEM.type, SYSTEM.label, action.target_type])
        driver.execute("UPDATE installation SET key_fingerprint = %s", [fingerprint_of(new_key)])


def _vouch_anew(driver: psycopg.Connection[Any], table: str, old: Secrets, new: Secrets) -> None:
    """Only for what the old key vouched for, so that an entry that was tampered with still shows as such."""
    columns, vouched = _VOUCHED[table]
    update = f"""
    UPDATE {table} t SET mac = new.mac FROM unnest(%s::tid[], %b::bytea[]) new(place, mac)
    WHERE t.ctid = ANY(%s::tid[]) AND t.ctid = new.place
    """
    with driver.cursor("rotating") as stored:
        stored.execute(f"SELECT ctid::text, mac, {columns} FROM {table}")
        while rows := stored.fetchmany(_AT_ONCE):
            macs = {
                place: new.mac(*vouched(*values))
                for place, mac, *values in rows
                if hmac.compare_digest(mac, old.mac(*vouched(*values)))
            }
            driver.execute(update, [list(macs), list(macs.values()), list(macs)])
