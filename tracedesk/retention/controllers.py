from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.confirming import ConfirmQuery, Deletion
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.schemas import Id
from tracedesk.retention import traces
from tracedesk.traces.filtering import TraceFilter

route = Routes("Traces")


@route("DELETE /traces/{id}", Permission.DELETE_TRACES)
async def delete_trace(db: Db, actor: Actor, id: Id, query: ConfirmQuery) -> Deletion:
    """Delete a trace with its scores and queue items. A dry run until confirmed by its id."""
    return await traces.delete_trace(db, actor, id, query.confirm)


@route("DELETE /traces", Permission.DELETE_TRACES)
async def delete_traces(db: Db, actor: Actor, filters: TraceFilter, query: ConfirmQuery) -> Deletion:
    """Delete every trace that the filters match. A dry run until confirmed by the project's name."""
    return await traces.delete_matching(db, actor, filters, query.confirm)
