"""Datasets themselves."""

import msgspec
from psycopg.types.json import Json

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.datasets.schemas import Dataset, DatasetDeclaration, DatasetPage
from tracedesk.platform import confirming
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import new_id

_COLUMNS = ", ".join(Dataset.__struct_fields__)
_DATASETS = Listing("datasets", Dataset, _COLUMNS, "datasets", {"name": str})
_CREATE = "INSERT INTO datasets (project_id, id, name) VALUES (%(project)s, %(id)s, %(name)s) ON CONFLICT DO NOTHING"
_DESCRIBE = """
UPDATE datasets SET description = %(description)s, metadata = %(metadata)s, updated_at = now()
WHERE project_id = %(project)s AND id = %(id)s
"""


def as_json(value: object) -> Json | None:
    return None if value is None else Json(value)


async def dataset_named(db: Db, name: str, *, lock: bool = False) -> Dataset:
    sql = f"SELECT {_COLUMNS} FROM datasets WHERE project_id = %(project)s AND name = %(name)s"
    dataset = await db.first(Dataset, f"{sql} FOR UPDATE" if lock else sql, name=name)
    if dataset is None:
        raise NotFound(f"there is no dataset {name[:200]}")
    return dataset


async def locked_or_new(db: Db, actor: Actor, name: str) -> tuple[Dataset, bool]:
    created = bool(await db.execute(_CREATE, id=new_id(), name=name))
    dataset = await dataset_named(db, name, lock=True)
    if created:
        await record(db, actor, Action.DATASET_CREATED, dataset.id, name)
    return dataset, created


async def list_datasets(db: Db, query: PageQuery) -> DatasetPage:
    rows, paging = await _DATASETS.page(db, Where("project_id = %(project)s"), query)
    return DatasetPage(datasets=rows, **paging)


async def declare(db: Db, actor: Actor, name: str, wanted: DatasetDeclaration) -> tuple[Dataset, bool]:
    dataset, created = await locked_or_new(db, actor, name)
    if msgspec.json.encode([dataset.description, dataset.metadata]) != msgspec.json.encode(
        [wanted.description, wanted.metadata]
    ):
        await db.execute(_DESCRIBE, id=dataset.id, description=wanted.description, metadata=as_json(wanted.metadata))
        if not created:
            await record(db, actor, Action.DATASET_UPDATED, dataset.id, name)
    return await dataset_named(db, name), created


async def delete_dataset(db: Db, actor: Actor, name: str, confirm: str | None) -> confirming.Deletion:
    """The traces and scores of its runs stay."""
    dataset = await dataset_named(db, name, lock=True)
    runs = await db.value(
        "SELECT count(*) FROM runs WHERE project_id = %(project)s AND dataset_id = %(id)s", id=dataset.id
    )
    counts = {"datasets": 1, "dataset_items": dataset.item_count, "runs": runs}
    if not confirming.is_confirmed(confirm, name):
        return confirming.dry_run(name, **counts)
    await db.execute("DELETE FROM datasets WHERE project_id = %(project)s AND id = %(id)s", id=dataset.id)
    await record(db, actor, Action.DATASET_DELETED, dataset.id, name, deleted=counts)
    return confirming.deleted(**counts)
