"""Score configs. Every change makes a new version; no version is ever altered."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from psycopg.types.json import Jsonb

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import difference, record, settings_only
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid, NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import new_id
from tracedesk.scores.rules import check_definition
from tracedesk.scores.schemas import CONFIG_ID, Config, ConfigPage, Definition, Version, VersionPage

_FREE_TEXT = ("description", "instructions")
_COLUMNS = "c.id, c.name, c.deleted, c.created_at, v.version, v.definition, v.created_at AS updated_at"
_VERSIONS = "score_configs c JOIN score_config_versions v ON v.project_id = c.project_id AND v.config_id = c.id"
_CURRENT = "c.project_id = %(project)s AND v.version = c.latest_version AND NOT c.deleted"

_ADD_VERSION = """
INSERT INTO score_configs AS c (project_id, id, name, latest_version) VALUES (%(project)s, %(id)s, %(name)s, 1)
ON CONFLICT (project_id, name) DO UPDATE SET latest_version = c.latest_version + 1, deleted = false
"""
_DEFINE_VERSION = """
INSERT INTO score_config_versions (project_id, config_id, version, definition)
SELECT project_id, id, latest_version, %(definition)s FROM score_configs
WHERE project_id = %(project)s AND name = %(name)s
"""


class _Row(Struct):
    id: str
    name: str
    deleted: bool
    version: int
    definition: dict[str, Any]
    created_at: datetime
    updated_at: datetime

    def config(self) -> Config:
        return Config(
            id=f"ev_{self.id}",
            name=self.name,
            version=self.version,
            deleted=self.deleted,
            created_at=self.created_at,
            updated_at=self.updated_at,
            **self.definition,
        )


_CONFIGS = Listing("score configs", _Row, _COLUMNS, _VERSIONS, {"c.name": str})
_HISTORY = Listing("versions", _Row, _COLUMNS, _VERSIONS, {"v.version": Version}, newest_first=True)

# A name, and one of its versions or None for the current one.
Reference = tuple[str, int | None]


class _Found(_Row):
    latest_version: int


async def configs_at(db: Db, references: Iterable[Reference]) -> dict[Reference, Config]:
    """A deleted config has no current version, but keeps all the numbered ones."""
    wanted = set(references)
    if not wanted:
        return {}
    sql = f"""
    SELECT {_COLUMNS}, c.latest_version FROM {_VERSIONS} WHERE c.project_id = %(project)s AND c.name = ANY(%(names)b)
    AND (v.version = c.latest_version OR v.version = ANY(%(versions)s::int[]))
    """
    names, versions = {name for name, _ in wanted}, {version for _, version in wanted if version}
    found: dict[Reference, Config] = {}
    for row in await db.all(_Found, sql, names=list(names), versions=list(versions)):
        found[row.name, row.version] = config = row.config()
        if row.version == row.latest_version and not row.deleted:
            found[row.name, None] = config
    return {reference: config for reference, config in found.items() if reference in wanted}


async def current_configs(db: Db, names: Iterable[str]) -> dict[str, Config]:
    return {name: config for (name, _), config in (await configs_at(db, ((name, None) for name in names))).items()}


async def name_of(db: Db, name_or_id: str) -> str:
    by_id = CONFIG_ID.fullmatch(name_or_id)
    sql = "SELECT name FROM score_configs WHERE project_id = %(project)s AND id = %(id)s"
    return (by_id and await db.value(sql, id=by_id[1])) or name_or_id


async def get_config(db: Db, name_or_id: str, version: int | None = None) -> Config:
    name = await name_of(db, name_or_id)
    config = (await configs_at(db, [(name, version)])).get((name, version))
    if config is None:
        raise NotFound(f"there is no score config {name[:200]}" + (f" at version {version}" if version else ""))
    return config


async def list_versions(db: Db, name_or_id: str, query: PageQuery) -> VersionPage:
    """Newest first; also of a config that has been deleted."""
    name = await name_of(db, name_or_id)
    rows, paging = await _HISTORY.page(db, Where("c.project_id = %(project)s", "c.name = %(name)s", name=name), query)
    if not rows and not query.cursor:
        raise NotFound(f"there is no score config {name[:200]}")
    return VersionPage(versions=[row.config() for row in rows], **paging)


async def versions_of(db: Db, name: str) -> dict[int | None, Config]:
    sql = (
        f"SELECT {_COLUMNS} FROM {_VERSIONS} WHERE c.project_id = %(project)s AND c.name = %(name)s ORDER BY v.version"
    )
    return {row.version: row.config() for row in await db.all(_Row, sql, name=name)}


async def list_configs(db: Db, query: PageQuery) -> ConfigPage:
    rows, paging = await _CONFIGS.page(db, Where(_CURRENT), query)
    return ConfigPage(score_configs=[row.config() for row in rows], **paging)


async def put_config(db: Db, actor: Actor, name: str, definition: Definition) -> tuple[Config, bool]:
    """Returns the config and whether it is new. The same definition again writes nothing."""
    check_definition(definition)
    if CONFIG_ID.fullmatch(name):
        raise Invalid("a score config's name must not look like a score config's id")
    await db.take_turns(f"score config {db.project_id} {name}")
    current = (await current_configs(db, [name])).get(name)
    after = msgspec.structs.asdict(definition)
    before = {field: getattr(current, field, None) for field in after}
    if current and before == after:
        return current, False
    await db.execute(_ADD_VERSION, id=new_id(), name=name)
    stored = {field: value for field, value in after.items() if value is not None and value is not False}
    await db.execute(_DEFINE_VERSION, name=name, definition=Jsonb(stored))
    config = await get_config(db, name)
    details = difference(before, after, _FREE_TEXT) if current else {"after": settings_only(stored, _FREE_TEXT)}
    action = Action.CONFIG_UPDATED if current else Action.CONFIG_CREATED
    await record(db, actor, action, config.id, name, version=config.version, **details)
    return config, current is None


async def delete_config(db: Db, actor: Actor, name: str) -> None:
    """Its scores, and the queues that ask for it, are untouched."""
    name = await name_of(db, name)
    await db.take_turns(f"score config {db.project_id} {name}")
    config = await get_config(db, name)
    sql = "UPDATE score_configs SET deleted = true WHERE project_id = %(project)s AND name = %(name)s"
    await db.execute(sql, name=name)
    await record(db, actor, Action.CONFIG_DELETED, config.id, name, version=config.version)
