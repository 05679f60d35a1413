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
from tracedesk.platform.errors import NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import new_id
from tracedesk.scores.rules import check_definition
from tracedesk.scores.schemas import Config, ConfigPage, Definition

_FREE_TEXT = ("description", "instructions")
_COLUMNS = "c.id, c.name, c.created_at, v.version, v.definition, v.created_at AS updated_at"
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
    version: int
    definition: dict[str, Any]
    created_at: datetime
    updated_at: datetime

    def config(self) -> Config:
        return Config(
            id=f"ev_{self.id}",
            name=self.name,
            version=self.version,
            created_at=self.created_at,
            updated_at=self.updated_at,
            **self.definition,
        )


_CONFIGS = Listing("score configs", _Row, _COLUMNS, _VERSIONS, {"c.name": str})


async def current_configs(db: Db, names: Iterable[str]) -> dict[str, Config]:
    sql = f"SELECT {_COLUMNS} FROM {_VERSIONS} WHERE {_CURRENT} AND c.name = ANY(%(names)b)"
    return {row.name: row.config() for row in await db.all(_Row, sql, names=list(set(names)))}


async def config_at(db: Db, name: str, version: int) -> Config | None:
    """Also of a config that has been deleted."""
    where = "c.project_id = %(project)s AND c.name = %(name)s AND v.version = %(version)s"
    row = await db.first(_Row, f"SELECT {_COLUMNS} FROM {_VERSIONS} WHERE {where}", name=name, version=version)
    return row.config() if row else None


async def get_config(db: Db, name: str, version: int | None = None) -> Config:
    config = await config_at(db, name, version) if version else (await current_configs(db, [name])).get(name)
    if config is None:
        raise NotFound(f"there is no score config {name}" + (f" at version {version}" if version else ""))
    return config


async def list_configs(db: Db, query: PageQuery) -> ConfigPage:
    rows, paging = await _CONFIGS.page(db, Where(_CURRENT), query)
    return ConfigPage(score_configs=[row.config() for row in rows], **paging)


async def put_config(db: Db, actor: Actor, name: str, definition: Definition) -> tuple[Config, bool]:
    """Returns the config and whether it is new. The same definition again writes nothing."""
    check_definition(definition)
    await db.take_turns(f"score config {db.project_id} {name}")
    current = (await current_configs(db, [name])).get(name)
    after = msgspec.structs.asdict(definition)
    before = {field: getattr(current, field, None) for field in after}
    if current and before == after:
        return current, False
    await db.execute(_ADD_VERSION, id=new_id(), name=name)
    await db.execute(_DEFINE_VERSION, name=name, definition=Jsonb(settings_only(after, ())))
    config = await get_config(db, name)
    details = difference(before, after, _FREE_TEXT) if current else {"after": settings_only(after, _FREE_TEXT)}
    action = Action.CONFIG_UPDATED if current else Action.CONFIG_CREATED
    await record(db, actor, action, config.id, name, version=config.version, **details)
    return config, current is None


async def delete_config(db: Db, actor: Actor, name: str) -> None:
    """Its scores, and the queues that ask for it, are untouched."""
    await db.take_turns(f"score config {db.project_id} {name}")
    config = await get_config(db, name)
    sql = "UPDATE score_configs SET deleted = true WHERE project_id = %(project)s AND name = %(name)s"
    await db.execute(sql, name=name)
    await record(db, actor, Action.CONFIG_DELETED, config.id, name, version=config.version)
