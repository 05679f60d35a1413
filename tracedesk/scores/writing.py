"""Checking, storing, replacing and deleting scores."""

from collections import Counter
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.batches import Batch
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid
from tracedesk.platform.models import hashed, now, on_request
from tracedesk.platform.schemas import new_id
from tracedesk.scores import configs, rules
from tracedesk.scores.reading import COLUMNS, find_score
from tracedesk.scores.schemas import Config, NewScore, ScoreRow

_BATCH = Batch(
    id="uuid", trace_id="uuid", observation_id="text", session_id="text", name="text", data_type="text",
    value="float8", string_value="text", verdict="text", comment="text", metadata="json",
    timestamp="timestamptz", config_version="int", judge_version="text", human_annotated="bool", source="text",
    author_account="uuid", author_name="text", queue="text", queue_id="uuid", review_id="uuid",
    superseded="bool", string_values="jsonb", blind="bool", decision="bool",
)  # fmt: skip
# A judge's late word on a trace that was deleted with its scores, or on an erased thread, is dropped like a late span.
_INSERT = f"""
INSERT INTO scores (project_id, {_BATCH.columns}) SELECT %(project)s, * FROM {_BATCH.rows}
WHERE (SELECT takes_scores AND deleted_at IS NOT NULL FROM tombstones
       WHERE project_id = %(project)s AND trace_id = batch.trace_id) IS NOT TRUE
AND (batch.session_id IS NULL
     OR (SELECT true FROM tombstones
         WHERE project_id = %(project)s AND erased_thread = {hashed("batch.session_id")} LIMIT 1) IS NULL
     OR (SELECT true FROM traces
         WHERE project_id = %(project)s AND session_id = batch.session_id AND {on_request("timestamp")} LIMIT 1))
ORDER BY id
"""
_INSERT_NEW = f"{_INSERT} ON CONFLICT (project_id, id) DO NOTHING RETURNING id"
_REPLACE = f"""{_INSERT}
ON CONFLICT (project_id, id) DO UPDATE SET {_BATCH.overwrite}, written_at = excluded.written_at RETURNING id
"""


async def checked_rows(db: Db, actor: Actor, scores: list[NewScore]) -> list[ScoreRow]:
    """Each score checked against its name's config, and signed by `actor`. Nothing is written."""
    known = await configs.configs_at(db, ((score.name, score.config_version) for score in scores))
    rows = []
    started = now()
    for position, score in enumerate(scores):
        try:
            row = signed_row(actor, score, known.get((score.name, score.config_version)))
        except Invalid as refusal:
            where = f"score {position + 1} of {len(scores)}: " if len(scores) > 1 else ""
            raise Invalid(where + refusal.message, name=score.name) from None
        # Of two scores in one call, the later is the newer.
        row.timestamp = score.timestamp or started + timedelta(microseconds=position)
        rows.append(row)
    return rows


def signed_row(actor: Actor, score: NewScore, config: Config | None) -> ScoreRow:
    if score.config_version and config is None:
        raise Invalid(f"there is no score config {score.name} at version {score.config_version}")
    data_type, choices = rules.checked_type(score, config), rules.choices_of(score, config)
    return ScoreRow(
        id=score.id or new_id(),
        trace_id=score.trace_id,
        observation_id=score.observation_id,
        session_id=score.session_id,
        name=score.name,
        data_type=data_type,
        value=None if score.value is None else float(score.value),
        string_value=rules.as_words(choices) if choices else score.string_value,
        string_values=choices,
        verdict=score.verdict or rules.verdict_of(score, config),
        comment=score.comment or None,
        metadata=None if score.metadata is None else msgspec.Raw(msgspec.json.encode(score.metadata)),
        timestamp=now(),
        config_version=config.version if config else None,
        judge_version=score.judge_version,
        human_annotated=score.human_annotated or actor.type == "account",
        source="web" if actor.type == "account" else "api",
        author_account=actor.account_id,
        author_name=None if actor.account_id else actor.label,
    )


async def insert_rows(db: Db, rows: list[ScoreRow]) -> None:
    await db.defer(_INSERT_NEW, **_BATCH.of(rows))


async def post_scores(db: Db, actor: Actor, scores: list[NewScore]) -> list[str]:
    """All or nothing. An id that is already stored replaces that score."""
    if not scores:
        return []
    for id, uses in Counter(score.id for score in scores if score.id).most_common(1):
        if uses > 1:
            raise Invalid(f"the id {id} is given to more than one score")
    rows = await checked_rows(db, actor, scores)
    if not any(score.id for score in scores):
        await insert_rows(db, rows)
        return [row.id for row in rows]
    inserted = set(await db.column(_INSERT_NEW, **_BATCH.of(rows)))
    if again := {row.id: (row, score) for row, score in zip(rows, scores, strict=True) if row.id not in inserted}:
        await _replace(db, actor, again)
    return [row.id for row in rows]


async def _replace(db: Db, actor: Actor, again: dict[str, tuple[ScoreRow, NewScore]]) -> None:
    sql = f"SELECT {COLUMNS} FROM scores WHERE project_id = %(project)s AND id = ANY(%(ids)s::uuid[]) ORDER BY id"
    stored = {row.id: row for row in await db.all(ScoreRow, f"{sql} FOR UPDATE", ids=list(again))}
    changed = []
    for id, (new, posted) in again.items():
        if old := stored.get(id):
            if old.source == "annotation":
                raise Conflict(f"the score {id} is a review's; reopen its item and review it again")
            if _identity(old) != _identity(new):
                raise Conflict(f"the id {id} belongs to a score with another target, name or author")
            if old == replace(new, timestamp=posted.timestamp or old.timestamp, author_name=old.author_name):
                continue
        changed.append(new)
    if changed and (ids := await db.column(_REPLACE, **_BATCH.of(changed))):
        await record(db, actor, Action.SCORE_REPLACED, ids[0], again[ids[0]][0].name, ids=ids)


def _identity(score: ScoreRow) -> tuple[str | None, ...]:
    """A project's keys count as one author, so that rotating a key breaks no script."""
    return score.trace_id, score.observation_id, score.session_id, score.name, score.author_account


async def delete_score(db: Db, actor: Actor, score_id: str) -> None:
    score = await find_score(db, score_id, lock=True)
    is_own = score.author_account == actor.account_id and score.source != "annotation"
    if not (is_own and actor.may(Permission.WRITE_SCORES)):
        actor.require(Permission.MANAGE_EVALUATIONS)
    if score.review_id:
        raise Conflict(f"the score {score_id} is a review's; reopen or remove its item first")
    await db.execute("DELETE FROM scores WHERE project_id = %(project)s AND id = %(id)s", id=score_id)
    await record(db, actor, Action.SCORE_DELETED, score_id, score.name, trace_id=score.trace_id)


async def follow_renamed_queue(db: Db, queue_id: str, name: str) -> None:
    sql = "UPDATE scores SET queue = %(name)s WHERE project_id = %(project)s AND queue_id = %(queue)s"
    await db.execute(sql, queue=queue_id, name=name)
