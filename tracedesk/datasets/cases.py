"""A dataset's cases. Each call that changes any makes one new version, and every earlier one can still be read."""

import hashlib
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.datasets.declaring import dataset_named, locked_or_new
from tracedesk.datasets.schemas import Case, CasePage, CasesChanged, Dataset, NewCase
from tracedesk.platform.access import Actor
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid, NotFound
from tracedesk.platform.paging import Listing, PageQuery, Seq, Where


def at_version(dataset: str, version: str) -> str:
    """A condition on the cases `c`."""
    return f"""
    c.project_id = %(project)s AND c.dataset_id = {dataset}
    AND c.version <= {version} AND coalesce(c.ended_at_version > {version}, true)
    """


AT_VERSION = at_version("%(dataset)s", "%(version)s")
_CURRENT = """
project_id = %(project)s AND dataset_id = %(dataset)s AND id = ANY(%(ids)s::uuid[]) AND ended_at_version IS NULL
"""
_NEW = Batch(
    id="uuid", seq="int8", fingerprint="uuid", input="json", expected_output="json", metadata="json",
    source_trace_id="uuid", source_observation_id="text",
)  # fmt: skip
_INSERT = f"""
INSERT INTO dataset_cases (project_id, dataset_id, version, {_NEW.columns})
SELECT %(project)s, %(dataset)s, %(version)s, * FROM {_NEW.rows}
"""
_FIRST_ERASED = """
SELECT t.trace_id FROM tombstones t JOIN deletions d ON d.project_id = t.project_id AND d.id = t.deletion_id
WHERE t.project_id = %(project)s AND t.trace_id = ANY(%(ids)s::uuid[]) AND d.kind = 'erasure' LIMIT 1
"""
_ADVANCE = """
UPDATE datasets SET version = version + 1, item_count = item_count + %(growth)s, updated_at = now(),
                    last_seq = last_seq + greatest(%(growth)s, 0)
WHERE project_id = %(project)s AND id = %(dataset)s RETURNING last_seq - greatest(%(growth)s, 0)
"""
_CASES = Listing("cases", Case, ", ".join(Case.__struct_fields__), "dataset_cases c", {"seq": Seq})


class _Standing(Struct):
    id: str
    seq: int
    fingerprint: str


class _CaseOfRun(Case, kw_only=True):
    run_id: str


class _Wording(NewCase, kw_only=True):
    seq: int = 0
    fingerprint: str


def existing_version(dataset: Dataset, version: int | None) -> int:
    if version is not None and version > dataset.version:
        raise NotFound(f"the dataset {dataset.name} has no version {version}; its latest is {dataset.version}")
    return dataset.version if version is None else version


async def list_cases(db: Db, dataset_id: str, version: int, query: PageQuery) -> CasePage:
    """In the order in which they were first added."""
    rows, paging = await _CASES.page(db, Where(AT_VERSION, "seq > 0", dataset=dataset_id, version=version), query)
    return CasePage(items=rows, version=version, **paging)


async def cases_of_runs(db: Db, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], Case]:
    """For each run and case, the case as that run was given it."""
    sql = f"""
    SELECT r.id AS run_id, c.{", c.".join(Case.__struct_fields__)}
    FROM unnest(%(runs)s::uuid[], %(cases)s::uuid[]) AS wanted(run_id, id)
    JOIN runs r ON r.project_id = %(project)s AND r.id = wanted.run_id
    JOIN dataset_cases c ON c.id = wanted.id AND {at_version("r.dataset_id", "r.dataset_version")}
    """
    found = await db.all(_CaseOfRun, sql, runs=[run for run, _ in pairs], cases=[case for _, case in pairs])
    return {(row.run_id, row.id): msgspec.convert(row, Case, from_attributes=True) for row in found}


async def put_cases(db: Db, actor: Actor, name: str, cases: list[NewCase]) -> CasesChanged:
    """Adds cases, and rewords those whose id is there already. The dataset is created if need be."""
    sent: dict[str, _Wording] = {}
    for position, case in enumerate(cases):
        fields = msgspec.structs.asdict(case)
        fingerprint = _fingerprint(fields | {"id": None})
        # Without an id a case is known by what it says, so that sending it again adds nothing.
        id = fields["id"] = (case.id or fingerprint).lower()
        if case.id and id in sent:
            raise Invalid(f"`[{position}].id` is also the id of an earlier item")
        sent[id] = _Wording(**fields, fingerprint=fingerprint)
    sources = [case.source_trace_id for case in cases if case.source_trace_id]
    if erased := sources and await db.value(_FIRST_ERASED, ids=sources):
        raise Invalid(f"the trace {erased} was erased with its end user, so no case can be cut from it")
    dataset, _ = await locked_or_new(db, actor, name)
    sql = f"SELECT id, seq, fingerprint FROM dataset_cases WHERE {_CURRENT}"
    standing = {row.id: row for row in await db.all(_Standing, sql, dataset=dataset.id, ids=list(sent))}
    changed = {id: one for id, one in sent.items() if id not in standing or standing[id].fingerprint != one.fingerprint}
    if not changed:
        return CasesChanged(version=dataset.version, changed=0)
    last_seq = await _next_version(db, actor, dataset, list(changed), growth=len(changed.keys() - standing.keys()))
    for id, wording in changed.items():
        last_seq += id not in standing
        wording.seq = standing[id].seq if id in standing else last_seq
    await db.execute(_INSERT, dataset=dataset.id, version=dataset.version + 1, **_NEW.of(list(changed.values())))
    return CasesChanged(version=dataset.version + 1, changed=len(changed))


async def remove_case(db: Db, actor: Actor, name: str, case_id: str) -> CasesChanged:
    dataset = await dataset_named(db, name, lock=True)
    if not await db.value(f"SELECT true FROM dataset_cases WHERE {_CURRENT}", dataset=dataset.id, ids=[case_id]):
        raise NotFound(f"there is no item {case_id} in the dataset {name}")
    await _next_version(db, actor, dataset, [case_id], growth=-1)
    return CasesChanged(version=dataset.version + 1, changed=1)


async def retract_case(db: Db, actor: Actor, name: str, case_id: str) -> None:
    """If it, and its dataset, are still there."""
    with suppress(NotFound):
        await remove_case(db, actor, name, case_id)


async def _next_version(db: Db, actor: Actor, dataset: Dataset, changed_ids: list[str], *, growth: int) -> int:
    """Ends the present wording of each changed case. Returns the last `seq` that was in use."""
    version = dataset.version + 1
    sql = f"UPDATE dataset_cases SET ended_at_version = %(version)s WHERE {_CURRENT}"
    await db.execute(sql, dataset=dataset.id, ids=changed_ids, version=version)
    await record(db, actor, Action.CASES_CHANGED, dataset.id, dataset.name, version=version, cases=len(changed_ids))
    return int(await db.value(_ADVANCE, dataset=dataset.id, growth=growth))


def _fingerprint(fields: dict[str, Any]) -> str:
    return hashlib.sha256(msgspec.json.encode(fields, order="sorted")).hexdigest()[:32]
