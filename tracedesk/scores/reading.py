"""Reading scores, with their authors named for the reader."""

from collections.abc import Sequence
from typing import Any

import msgspec

from tracedesk.auth.naming import name_accounts
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import MAX_PAGE, Listing, Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Id, Time
from tracedesk.scores.schemas import HUMAN_REVIEW, QUEUE_ID, Author, Score, ScorePage, ScoreQuery, ScoreRow

COLUMNS = ", ".join(ScoreRow.__struct_fields__)

_SCORES = Listing("scores", ScoreRow, COLUMNS, "scores", {"timestamp": Time, "id": Id}, newest_first=True)


async def find_score(db: Db, score_id: str, *, lock: bool = False) -> ScoreRow:
    sql = f"SELECT {COLUMNS} FROM scores WHERE project_id = %(project)s AND id = %(id)s"
    row = await db.first(ScoreRow, f"{sql} FOR UPDATE" if lock else sql, id=score_id)
    if row is None:
        raise NotFound(f"there is no score {score_id}")
    return row


async def get_score(db: Db, reader: Actor, score_id: str) -> Score:
    return (await present(db, reader, [await find_score(db, score_id)]))[0]


async def list_scores(db: Db, reader: Actor, query: ScoreQuery) -> ScorePage:
    where = Where("project_id = %(project)s")
    if not (query.trace_id or query.observation_id or query.session_id):
        where.add(on_request("timestamp"))
    for column in ("trace_id", "session_id", "name", "human_annotated"):
        where.add(column + " = {}", getattr(query, column))
    by_id = QUEUE_ID.fullmatch(query.queue or "")
    where.add("queue_id = {}" if by_id else "queue = {}", by_id[1] if by_id else query.queue)
    where.add("observation_id = lower({})", query.observation_id)
    where.add("author_account = {}", query.author and reader.resolve_account(query.author, "author"))
    where.add("timestamp >= {}", query.from_)
    where.add("timestamp < {}", query.to)
    rows, paging = await _SCORES.page(db, where, query, prefix=REPLAN)
    return ScorePage(scores=await present(db, reader, rows), **paging)


async def on_target(
    db: Db, names: list[str], *, trace_id: str | None, observation_id: str | None, session_id: str | None
) -> list[ScoreRow]:
    """Oldest first, and of exactly this target: a trace's scores are not its steps'."""
    where = Where("project_id = %(project)s")
    where.add("name = ANY({})", names)
    where.add("trace_id = {}", trace_id)
    where.add("session_id = {}", session_id)
    where.add("coalesce(observation_id, '') = {}", observation_id or "")
    # Sorted here: an ORDER BY would tempt the planner to walk every score of that name.
    rows = await db.all(ScoreRow, f"SELECT {COLUMNS} FROM scores WHERE {where}", **where.params)
    return sorted(rows, key=lambda row: (row.timestamp, row.id))


async def on_any_of(db: Db, names: list[str], targets: Sequence[Any]) -> list[ScoreRow]:
    """Oldest first. Each target has a `trace_id` or a `session_id`."""
    sql = f"""
    SELECT {COLUMNS} FROM scores WHERE project_id = %(project)s AND name = ANY(%(names)s)
    AND (trace_id = ANY(%(traces)s::uuid[]) OR session_id = ANY(%(threads)s::text[]))
    """
    traces, threads = ([id for one in targets if (id := getattr(one, key))] for key in ("trace_id", "session_id"))
    rows = await db.all(ScoreRow, REPLAN + sql, names=names, traces=traces, threads=threads)
    return sorted(rows, key=lambda row: (row.timestamp, row.id))


async def present(db: Db, reader: Actor, rows: list[ScoreRow]) -> list[Score]:
    people = await name_accounts(db, reader, (row.author_account for row in rows))
    scores = []
    for row in rows:
        fields = msgspec.structs.asdict(row)
        account, name = fields.pop("author_account"), fields.pop("author_name")
        del fields["review_id"], fields["queue_id"]
        if person := people.get(account):
            author = Author(type="account", id=account, name=person.name, standing=person.standing)
        else:
            author = Author(type="key", name=name)
        if row.data_type == "boolean":
            fields["value"] = int(fields["value"])
        scores.append(Score(author=author, **fields))
    return scores


async def current_on_traces(db: Db, reader: Actor, trace_ids: list[str]) -> dict[str | None, list[Score]]:
    """The scores of each whole trace, oldest first."""
    sql = f"""
    SELECT {COLUMNS} FROM scores WHERE project_id = %(project)s AND trace_id = ANY(%(ids)s::uuid[])
    AND observation_id IS NULL AND NOT superseded ORDER BY timestamp, id
    """
    by_trace: dict[str | None, list[Score]] = {id: [] for id in trace_ids}
    for score in await present(db, reader, await db.all(ScoreRow, sql, ids=trace_ids)):
        by_trace[score.trace_id].append(score)
    return by_trace


async def names_in_use(db: Db) -> list[str]:
    """The first few hundred, in order. It hops from name to name, so the number of scores does not matter."""
    after = f"SELECT min(name) FROM scores WHERE project_id = %(project)s AND {on_request('timestamp')} AND name >"
    sql = f"""
    WITH RECURSIVE names(last) AS ({after} '' UNION ALL SELECT ({after} last) FROM names WHERE last IS NOT NULL)
    SELECT last FROM names WHERE last IS NOT NULL LIMIT {MAX_PAGE}
    """
    return await db.column(sql)


async def require_known_name(db: Db, name: str) -> None:
    """So that a misspelt name is not taken for one with nothing to show."""
    sql = f"""
    SELECT EXISTS (SELECT FROM score_configs WHERE project_id = %(project)s AND name = %(name)s)
    OR EXISTS (SELECT FROM scores WHERE project_id = %(project)s AND name = %(name)s AND {on_request("timestamp")})
    """
    if name != HUMAN_REVIEW and not await db.value(sql, name=name):
        raise NotFound(f"there is no score config {name[:200]}, and no score of that name")
