from tracedesk.datasets import cases, declaring, results, runs
from tracedesk.datasets.schemas import CaseQuery, RunItemQuery
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Id
from tracedesk.ui.pages.traces import fillable_queues
from tracedesk.ui.rendering import Html, page
from tracedesk.ui.upgrades import lock_on, may_manage

route = Routes("Pages", "/p/{project}", pages=True)


@route("GET /datasets", Permission.READ)
async def datasets_page(db: Db, actor: Actor, request: HttpRequest, query: PageQuery) -> Html:
    found, locked = await declaring.list_datasets(db, query), await lock_on(db, actor, request, Feature.DATASETS)
    return await page(
        db, request, "datasets/list.html", found=found, locked=locked, manages=may_manage(actor, Feature.DATASETS)
    )


@route("GET /datasets/{name}", Permission.READ)
async def cases_page(db: Db, actor: Actor, request: HttpRequest, name: str, query: CaseQuery) -> Html:
    dataset = await declaring.dataset_named(db, name)
    found = await cases.list_cases(db, dataset.id, cases.existing_version(dataset, query.version), query)
    return await page(
        db, request, "datasets/cases.html", dataset=dataset, found=found, manages=may_manage(actor, Feature.DATASETS)
    )


@route("GET /datasets/{name}/runs", Permission.READ)
async def runs_page(db: Db, actor: Actor, request: HttpRequest, name: str, query: PageQuery) -> Html:
    dataset = await declaring.dataset_named(db, name)
    found = await runs.list_runs(db, dataset.id, query)
    return await page(
        db, request, "datasets/runs.html", dataset=dataset, found=found, manages=may_manage(actor, Feature.DATASETS)
    )


@route("GET /runs/{id}", Permission.READ)
async def run_page(db: Db, actor: Actor, request: HttpRequest, id: Id, query: RunItemQuery) -> Html:
    run = await results.with_summary(db, await runs.get_run(db, id))
    found = await results.list_items(db, actor, run, query)
    return await page(
        db, request, "datasets/run.html", run=run, found=found, query=query, queues=await fillable_queues(db, actor)
    )
