from tracedesk.audit.actions import Action
from tracedesk.datasets import cases, declaring, results, runs
from tracedesk.datasets.schemas import (
    CasePage,
    CaseQuery,
    CasesChanged,
    Dataset,
    DatasetDeclaration,
    DatasetPage,
    NewCases,
    NewRun,
    Run,
    RunEnding,
    RunItemPage,
    RunItemQuery,
    RunPage,
)
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.confirming import ConfirmQuery, Deletion
from tracedesk.platform.database import Db
from tracedesk.platform.http.admission import MIB
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Id, Name

route = Routes("Datasets")
MANAGE = Permission.MANAGE_EVALUATIONS
MAX_CASES_BODY = 64 * MIB


@route("GET /datasets", Permission.READ)
async def list_datasets(db: Db, query: PageQuery) -> DatasetPage:
    """Every dataset, by name."""
    return await declaring.list_datasets(db, query)


@route(
    "PUT /datasets/{name}", MANAGE, feature=Feature.DATASETS, records=(Action.DATASET_CREATED, Action.DATASET_UPDATED)
)
async def put_dataset(db: Db, actor: Actor, name: Name, body: DatasetDeclaration) -> Reply[Dataset]:
    """Create a dataset (201), or replace its description and metadata (200)."""
    dataset, created = await declaring.declare(db, actor, name, body)
    return Reply(dataset, 201 if created else 200)


@route("GET /datasets/{name}", Permission.READ)
async def get_dataset(db: Db, name: str) -> Dataset:
    """One dataset, with its latest version."""
    return await declaring.dataset_named(db, name)


@route("DELETE /datasets/{name}", MANAGE, feature=Feature.DATASETS, records=Action.DATASET_DELETED)
async def delete_dataset(db: Db, actor: Actor, name: str, query: ConfirmQuery) -> Deletion:
    """Delete a dataset with its cases and runs; traces stay. A dry run until confirmed by its name."""
    return await declaring.delete_dataset(db, actor, name, query.confirm)


@route(
    "POST /datasets/{name}/items",
    MANAGE,
    feature=Feature.DATASETS,
    max_body=MAX_CASES_BODY,
    records=Action.CASES_CHANGED,
)
async def put_cases(db: Db, actor: Actor, name: Name, body: NewCases) -> CasesChanged:
    """Add or reword cases, as one new version. The same cases again change nothing."""
    return await cases.put_cases(db, actor, name, body if isinstance(body, list) else [body])


@route("GET /datasets/{name}/items", Permission.READ)
async def list_cases(db: Db, name: str, query: CaseQuery) -> CasePage:
    """The cases at a version; by default the latest."""
    dataset = await declaring.dataset_named(db, name)
    return await cases.list_cases(db, dataset.id, cases.existing_version(dataset, query.version), query)


@route("DELETE /datasets/{name}/items/{id}", MANAGE, feature=Feature.DATASETS, records=Action.CASES_CHANGED)
async def remove_case(db: Db, actor: Actor, name: str, id: Id) -> CasesChanged:
    """Leave a case out of the next version. Earlier versions keep it."""
    return await cases.remove_case(db, actor, name, id)


@route("POST /datasets/{name}/runs", MANAGE, feature=Feature.DATASETS, status=201, records=Action.RUN_STARTED)
async def start_run(db: Db, actor: Actor, name: str, body: NewRun) -> Reply[Run]:
    """Start a run, pinned to a version; by default the latest."""
    run, created = await runs.start_run(db, actor, name, body)
    return Reply(run, 201 if created else 200)


@route("GET /datasets/{name}/runs", Permission.READ)
async def list_runs(db: Db, name: str, query: PageQuery) -> RunPage:
    """A dataset's runs, newest first."""
    return await runs.list_runs(db, (await declaring.dataset_named(db, name)).id, query)


@route("GET /runs/{id}", Permission.READ)
async def get_run(db: Db, id: Id) -> Run:
    """A run, with a summary of its traces and their scores."""
    return await results.with_summary(db, await runs.get_run(db, id))


@route("POST /runs/{id}/finish", MANAGE, records=Action.RUN_FINISHED)
async def finish_run(db: Db, actor: Actor, id: Id, body: RunEnding) -> Run:
    """Mark a run finished, or failed."""
    return await results.with_summary(db, await runs.finish_run(db, actor, id, body))


@route("GET /runs/{id}/items", Permission.READ)
async def list_run_items(db: Db, actor: Actor, id: Id, query: RunItemQuery) -> RunItemPage:
    """Each case of the run, with the traces that answered it and their scores."""
    return await results.list_items(db, actor, await runs.get_run(db, id), query)
