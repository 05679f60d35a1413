"""What goes with a set of traces. A dry run counts, and a deletion deletes, by these same conditions."""

from collections import Counter
from dataclasses import dataclass

from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.queues.removing import delete_items
from tracedesk.traces import media

KINDS = ("traces", "observations", "scores", "annotation_items")
OWN = "project_id = %(project)s"

_OF_THREAD = f"traces WHERE {OWN} AND {on_request('timestamp')} AND session_id = going.session_id"


@dataclass(frozen=True)
class Reach:
    """`traces` and `threads` are queries for ids. A thread that is not among `threads` goes with its last trace."""

    traces: str
    params: dict[str, object]
    takes_scores: bool = True
    threads: str = "SELECT NULL::text WHERE false"

    @property
    def _ended_threads(self) -> str:
        return f"""
        SELECT session_id FROM (SELECT session_id, count(*) AS traces FROM traces WHERE {OWN} AND id IN ({self.traces})
                                AND session_id IS NOT NULL GROUP BY 1) going
        WHERE traces = (SELECT count(*) FROM (SELECT FROM {_OF_THREAD} LIMIT going.traces + 1) staying)
        UNION {self.threads}
        """

    async def count(self, db: Db) -> Counter[str]:
        of_traces, of_threads = f"trace_id IN ({self.traces})", f"session_id IN ({self._ended_threads})"
        sources = [("traces", "traces", f"id IN ({self.traces})"), ("observations", "observations", of_traces)]
        for kind, table in [("scores", "scores")] * self.takes_scores + [("annotation_items", "queue_items")]:
            sources += [(kind, table, of_traces), (kind, table, of_threads)]
        counts = Counter(dict.fromkeys(KINDS, 0))
        for kind, table, condition in sources:
            counts[kind] += await db.value(
                f"{REPLAN}SELECT count(*) FROM {table} WHERE {OWN} AND {condition}", **self.params
            )
        return counts

    async def delete(self, db: Db, actor: Actor) -> Counter[str]:
        """For a set that one transaction can take."""
        sql = f"{REPLAN}SELECT id FROM traces WHERE {OWN} AND id IN ({self.traces}) ORDER BY id FOR UPDATE"
        await db.execute(sql, **self.params)
        ids = await db.column(f"{REPLAN}{self.traces}", **self.params)
        threads = await db.column(f"{REPLAN}{self._ended_threads}", **self.params)
        counts = Counter(dict.fromkeys(KINDS, 0))
        of_traces = Where(OWN, "trace_id = ANY(%(ids)s::uuid[])", ids=ids)
        for where in (of_traces, Where(OWN, "session_id = ANY(%(ids)s::text[])", ids=threads)):
            # Items first: a review in flight holds its item, and its scores must be there to be deleted.
            counts["annotation_items"] += await delete_items(db, actor, where, keep_scores=not self.takes_scores)
            if self.takes_scores:
                counts["scores"] += await db.execute(f"{REPLAN}DELETE FROM scores WHERE {where}", **where.params)
        counts["observations"] = await db.execute(f"{REPLAN}DELETE FROM observations WHERE {of_traces}", ids=ids)
        await db.execute(f"{REPLAN}DELETE FROM trace_terms WHERE {of_traces}", ids=ids)
        counts["traces"] = await db.execute(
            f"{REPLAN}DELETE FROM traces WHERE {OWN} AND id = ANY(%(ids)s::uuid[])", ids=ids
        )
        await media.forget_traces(db, ids)
        return counts
