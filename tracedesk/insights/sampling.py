"""The scores that a report reads: all of them or, past a limit, those of a random sample of their targets."""

from typing import TypeVar

from tracedesk.insights.labels import GIVEN_COLUMNS, Given, by_target
from tracedesk.platform.database import REPLAN, Db
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Where
from tracedesk.scores.models import LOT

MAX_SCORES_READ = 20_000

G = TypeVar("G", bound=Given)

_LOT_OF_S = LOT.replace("trace_id", "s.trace_id").replace("session_id", "s.session_id")


def scores_named(name: str, *, human: bool) -> Where:
    """Conditions on `scores s`."""
    conditions = ("s.project_id = %(project)s", "s.name = %(name)s", "NOT s.superseded", on_request("s.written_at"))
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
