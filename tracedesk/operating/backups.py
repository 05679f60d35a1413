"""A backup is a zip file: `manifest.json`, and each table as PostgreSQL's COPY writes it, all from one moment.

It holds no schema, only its revision. Restoring builds that revision, loads the rows and then migrates as usual.
"""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import psycopg
from msgspec import Struct
from psycopg.sql import SQL, Composed, Identifier

from tracedesk.operating.sharding import snapshot_of_every_shard
from tracedesk.platform import data_folder, migrating
from tracedesk.platform.errors import StartupError
from tracedesk.platform.models import now
from tracedesk.platform.sealing import fingerprint_of
from tracedesk.platform.settings import Settings

FORMAT = 1
_MANIFEST = "manifest.json"
_SPELLING = "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3"
# Tracedesk's are those that its role may read, so another program's tables in the same database are left out.
_TABLES = """
SELECT c.relname,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
       ARRAY(SELECT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid WHERE conrelid = c.oid)
FROM pg_class c WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema))
AND 'tracedesk_app'::regrole IN (SELECT grantee FROM aclexplode(relacl)) ORDER BY 1
"""
_COUNTERS = """
SELECT table_name, column_name FROM information_schema.columns
WHERE table_schema = current_schema AND is_identity = 'YES'
"""


class Table(Struct):
    name: str
    columns: list[str]
    rows: int = 0

    def copy(self, statement: str) -> Composed:
        return SQL(statement).format(table=Identifier(self.name), columns=SQL(", ").join(map(Identifier, self.columns)))


class Manifest(Struct):
    """`tables` has each after those that it refers to."""

    format: int
    release: str
    revision: str
    made_at: datetime
    key_fingerprint: str
    secret_key: str | None
    tables: list[Table]


def back_up(settings: Settings, path: Path, *, with_key: bool) -> Manifest:
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, _MANIFEST).exists()):
        raise StartupError(f"{path} exists and is not a backup; choose another name")
    with migrating.as_owner(settings, alone=False) as connection, _whole_or_absent(path) as archive:
        driver = migrating.driver_of(connection)
        driver.execute(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {_SPELLING}")
        driver.execute("SET LOCAL statement_timeout = 0; SET LOCAL row_security = off")
        snapshot_of_every_shard(settings, driver)
        if (revision := migrating.revision_of(connection)) is None:
            raise StartupError("this database has never been used by Tracedesk, so there is nothing to back up")
        [(fingerprint,)] = driver.execute("SELECT key_fingerprint FROM installation")
        if with_key and fingerprint != fingerprint_of(settings.secret_key):
            raise StartupError("this database's secret key is not here; set TRACEDESK_SECRET_KEY, or pass --no-key")
        key = settings.secret_key if with_key else None
        manifest = Manifest(FORMAT, version("tracedesk"), revision, now(), fingerprint, key, _tables(driver))
        for table in manifest.tables:
            cursor, statement = driver.cursor(), table.copy("COPY (SELECT {columns} FROM {table}) TO STDOUT")
            with archive.open(f"{table.name}.tsv", "w", force_zip64=True) as file, cursor.copy(statement) as rows:
                file.writelines(rows)
            table.rows = cursor.rowcount
        archive.writestr(_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def restore(settings: Settings, path: Path) -> Manifest:
    """All or nothing, into a database that Tracedesk has not used."""
    with _opened(path) as archive, migrating.as_owner(settings) as connection:
        manifest = _manifest_of(archive)
        if migrating.revision_of(connection):
            raise StartupError("this database is in use already; restore into an empty one, or a new data folder")
        key = settings.secret_key or manifest.secret_key
        if key is None or fingerprint_of(key) != manifest.key_fingerprint:
            found = "another key is set, or is in the data folder" if key else "the backup does not hold it"
            raise StartupError(f"the backup needs its own secret key, and {found}; set TRACEDESK_SECRET_KEY to it")
        migrating.upgrade(connection, settings, manifest.revision)
        _load(migrating.driver_of(connection), archive, manifest.tables)
        migrating.upgrade(connection, settings)
        if not settings.secret_key:
            data_folder.kept_secret_key(settings.data_folder, key)
    return manifest


def _tables(driver: psycopg.Connection[Any]) -> list[Table]:
    found = driver.execute(_TABLES).fetchall()
    columns = {name: own for name, own, _ in found}
    order = TopologicalSorter({name: parents for name, _, parents in found}).static_order()
    return [Table(name, columns[name]) for name in order]


def _load(driver: psycopg.Connection[Any], archive: zipfile.ZipFile, tables: list[Table]) -> None:
    driver.execute(f"{_SPELLING}; SET LOCAL statement_timeout = 0")
    for table in tables:
        cursor, statement = driver.cursor(), table.copy("COPY {table} ({columns}) FROM STDIN")
        with archive.open(f"{table.name}.tsv") as file, cursor.copy(statement) as rows:
            while part := file.read(2**20):
                rows.write(part)
        if cursor.rowcount != table.rows:
            raise StartupError(f"the backup is damaged: {table.name} has {cursor.rowcount} rows, not {table.rows}")
        # At once, so that the keys of the next table are not checked by a plan made for an empty one.
        driver.execute(table.copy("ANALYZE {table}"))
    for name, column in driver.execute(_COUNTERS).fetchall():
        advance = Table(name, [column]).copy(
            "SELECT setval(pg_get_serial_sequence(%s, %s), max({columns})) FROM {table}"
        )
        driver.execute(advance, [name, column])


def _manifest_of(archive: zipfile.ZipFile) -> Manifest:
    fields = msgspec.json.decode(archive.read(_MANIFEST), type=dict[str, Any])
    if fields["format"] != FORMAT:
        raise StartupError(f"the backup is in format {fields['format']}, from a newer Tracedesk; install that one")
    return msgspec.convert(fields, Manifest)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        raise StartupError(f"{path} is damaged, or is not a Tracedesk backup ({error}); nothing was restored") from None
    except OSError as error:
        raise StartupError(f"cannot read {path} ({error.strerror})") from None


@contextmanager
def _whole_or_absent(path: Path) -> Iterator[zipfile.ZipFile]:
    """Only its owner may read it. An earlier file of that name stays until this one is on the disk."""
    advice = "the backup was not made"
    with data_folder.writing_to(path.parent, advice), tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        draft = Path(drafts, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        data_folder.make_durable(path.parent)
