from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Rest, Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.scores.reading import current_on_traces, list_scores
from tracedesk.scores.schemas import ScoreQuery
from tracedesk.traces import threads
from tracedesk.traces.schemas import ThreadQuery
from tracedesk.ui.pages.traces import fillable_queues
from tracedesk.ui.rendering import Html, page

route = Routes("Pages", "/p/{project}/sessions", pages=True)


@route("GET /", Permission.READ)
async def threads_page(db: Db, request: HttpRequest, query: ThreadQuery) -> Html:
    return await page(db, request, "threads.html", found=await threads.list_threads(db, query), query=query)


@route("GET /{id}", Permission.READ)
async def thread_page(db: Db, actor: Actor, request: HttpRequest, id: Rest, query: PageQuery) -> Html:
    thread = await threads.get_thread(db, id, query)
    return await page(
        db,
        request,
        "thread.html",
        thread=thread,
        queues=await fillable_queues(db, actor),
        scores=(await list_scores(db, actor, ScoreQuery(session_id=id))).scores,
        turn_scores=await current_on_traces(db, actor, [turn.id for turn in thread.traces]),
    )
