"""Starting, finishing and listing runs. A run is pinned to one version of its dataset."""

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.datasets.cases import existing_version
from tracedesk.datasets.declaring import as_json, dataset_named
from tracedesk.datasets.schemas import NewRun, Run, RunEnding, RunPage
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, NotFound
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import Id, Time, new_id

_COLUMNS = """
r.id, r.name, d.name AS dataset, r.dataset_id, r.dataset_version, r.status, r.error, r.metadata,
r.created_at, r.finished_at
"""
_SOURCE = "runs r JOIN datasets d ON d.project_id = r.project_id AND d.id = r.dataset_id"
_RUNS = Listing("runs", Run, _COLUMNS, _SOURCE, {"r.created_at": Time, "r.id": Id}, newest_first=True)
_START = """
INSERT INTO runs (project_id, id, dataset_id, dataset_version, name, metadata)
VALUES (%(project)s, %(id)s, %(dataset)s, %(version)s, %(name)s, %(metadata)s) ON CONFLICT DO NOTHING
"""
_FINISH = """
UPDATE runs SET status = %(status)s, error = %(error)s, finished_at = now()
WHERE project_id = %(project)s AND id = %(id)s AND status = 'running'
"""


async def get_run(db: Db, run_id: str) -> Run:
    run = await db.first(
        Run, f"SELECT {_COLUMNS} FROM {_SOURCE} WHERE r.project_id = %(project)s AND r.id = %(id)s", id=run_id
    )
    if run is None:
        raise NotFound(f"there is no run {run_id}")
    return run


async def list_runs(db: Db, dataset_id: str, query: PageQuery) -> RunPage:
    rows, paging = await _RUNS.page(
        db, Where("r.project_id = %(project)s", "r.dataset_id = %(id)s", id=dataset_id), query
    )
    return RunPage(runs=rows, **paging)


async def start_run(db: Db, actor: Actor, dataset_name: str, wanted: NewRun) -> tuple[Run, bool]:
    """Returns the run and whether it is new. Its own id again gives the same run, so that a harness can retry."""
    dataset = await dataset_named(db, dataset_name, lock=True)
    run_id, version = wanted.id or new_id(), existing_version(dataset, wanted.dataset_version)
    metadata = as_json(wanted.metadata)
    created = await db.execute(
        _START, id=run_id, dataset=dataset.id, version=version, name=wanted.name, metadata=metadata
    )
    run = await get_run(db, run_id)
    if created:
        await record(db, actor, Action.RUN_STARTED, run.id, run.name, dataset=dataset.name, version=version)
    elif (run.dataset_id, run.name) != (dataset.id, wanted.name) or wanted.dataset_version not in (
        None,
        run.dataset_version,
    ):
        raise Conflict(f"the id {run.id} belongs to another run")
    return run, bool(created)


async def finish_run(db: Db, actor: Actor, run_id: str, ending: RunEnding) -> Run:
    """Traces and scores that arrive afterwards still count."""
    changed = await db.execute(_FINISH, id=run_id, status=ending.status, error=ending.error)
    run = await get_run(db, run_id)
    if changed:
        await record(db, actor, Action.RUN_FINISHED, run.id, run.name, status=run.status)
    elif run.status != ending.status:
        raise Conflict(f"the run {run_id} has already {run.status}")
    return run
