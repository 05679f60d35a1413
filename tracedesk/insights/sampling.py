"""The scores that a report reads: all of them or, past a limit, those of a random sample of their targets."""

from collections.abc import Sequence
from typing import TypeVar

from tracedesk.insights.labels import GIVEN_COLUMNS, Given, by_target
from tracedesk.platform.database import Db
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.queues.targets import Pointer
from tracedesk.scores.models import LOT

MAX_SCORES_READ = 20_000

G = TypeVar("G", bound=Given)

_LOT_OF_S = LOT.replace("trace_id", "s.trace_id").replace("session_id", "s.session_id")


class _FromAQueue(Given, kw_only=True, gc=False):
    queue_id: str | None


def scores_named(name: str, *, human: bool) -> Where:
    """Conditions on `scores s`."""
    return _current(name, on_request("s.written_at"), human=human)


def _current(name: str, *more: str, human: bool) -> Where:
    conditions = ("s.project_id = %(project)s", "s.name = %(name)s", "NOT s.superseded", *more)
    return Where(*conditions, f"s.human_annotated = {human}", name=name)


async def sample(db: Db, row: type[G], where: Where, columns: str = "", joins: str = "") -> tuple[list[list[G]], bool]:
    """Each target's scores, oldest first, and whether these are only a sample. `row` adds `columns` to `Given`."""
    sql = f"""{REPLAN}
    SELECT {GIVEN_COLUMNS}{columns and ","} {columns} FROM scores s {joins} WHERE {where}
    ORDER BY {_LOT_OF_S} LIMIT {MAX_SCORES_READ + 1}
    """
    rows = await db.all(row, sql, **where.params)
    if is_sample := len(rows) > MAX_SCORES_READ:
        cut = rows[-1].trace_id, rows[-1].session_id  # the limit may have left out some of this one's
        rows = [score for score in rows if (score.trace_id, score.session_id) != cut]
    return list(by_target(rows).values()), is_sample


async def on_targets(
    db: Db, name: str, targets: Sequence[Given | Pointer], *, human: bool, queue_id: str | None = None
) -> dict[tuple[str | None, ...], list[Given]]:
    """The scores of that name on each, oldest first."""
    where = _current(name, human=human)
    scores = []
    for column, type in (("trace_id", "uuid"), ("session_id", "text")):
        if ids := list({getattr(target, column) for target in targets} - {None}):
            sql = f"""
            SELECT s.* FROM unnest(%(ids)b::text[]::{type}[]) wanted(id), LATERAL (
                SELECT {GIVEN_COLUMNS}, s.queue_id FROM scores s WHERE {where} AND s.{column} = wanted.id OFFSET 0) s
            """
            scores += await db.all(_FromAQueue, sql, ids=ids, **where.params)
    return by_target(score for score in scores if queue_id in (None, score.queue_id))
