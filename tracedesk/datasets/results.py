"""What a run produced: the traces that answered each case, and a summary of their scores."""

from collections import defaultdict

from tracedesk.datasets.cases import AT_VERSION, list_cases
from tracedesk.datasets.schemas import Attempt, Run, RunItem, RunItemPage, RunItemQuery, RunSummary, ScoreSummary
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.paging import Listing, PageFields, Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Id, Time
from tracedesk.scores.reading import current_on_traces
from tracedesk.traces.costs import TOTAL_COST
from tracedesk.traces.reading import TURN_COLUMNS

MAX_ATTEMPTS_SHOWN = 20

_OF_RUN = "t.project_id = %(project)s AND t.run_id = %(run)s"
_ANSWERS_A_CASE = f"""
EXISTS (SELECT FROM dataset_cases c WHERE {AT_VERSION}
        AND c.id = CASE WHEN t.item_id ~ '^[0-9a-f]{{32}}$' THEN t.item_id::uuid END OFFSET 0)
"""
_TOTALS = f"""{REPLAN}
SELECT (SELECT count(*) FROM dataset_cases c WHERE {AT_VERSION}) AS items,
       count(DISTINCT item_id) FILTER (WHERE known) AS answered, count(*) AS traces,
       count(*) FILTER (WHERE NOT known) AS unknown_traces, count(*) FILTER (WHERE error_count > 0) AS failed_traces,
       sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens,
       {TOTAL_COST}
FROM (SELECT t.*, {_ANSWERS_A_CASE} AS known FROM traces t WHERE {_OF_RUN} OFFSET 0) t
"""
_SCORES = f"""{REPLAN}
WITH newest AS (
    SELECT s.* FROM traces t, LATERAL (
        SELECT DISTINCT ON (name, human_annotated) name, human_annotated, value, verdict,
               CASE WHEN data_type = 'categorical' THEN string_value END AS category
        FROM scores WHERE project_id = %(project)s AND trace_id = t.id AND observation_id IS NULL AND NOT superseded
        ORDER BY name, human_annotated, timestamp DESC, id DESC) s
    WHERE {_OF_RUN} AND {_ANSWERS_A_CASE})
SELECT name, human_annotated, count(*), avg(value::numeric)::float8 AS mean, min(value), max(value),
       avg((verdict = 'pass')::int)::float8 AS pass_rate,
       (SELECT jsonb_object_agg(category, times) FROM (
            SELECT category, count(*) AS times FROM newest WHERE name = n.name AND category IS NOT NULL
            AND human_annotated = n.human_annotated GROUP BY category) tally) AS categories
FROM newest n GROUP BY name, human_annotated ORDER BY name, human_annotated
"""
_ATTEMPTS = f"""
SELECT {TURN_COLUMNS} FROM unnest(%(cases)s::text[]) AS wanted(id), LATERAL (
    SELECT * FROM traces t WHERE {_OF_RUN} AND t.item_id = wanted.id
    ORDER BY t.timestamp DESC, t.id DESC LIMIT {MAX_ATTEMPTS_SHOWN}) t
ORDER BY t.timestamp, t.id
"""
_STRAYS = Listing("unknown items", Attempt, TURN_COLUMNS, "traces t", {"t.timestamp": Time, "t.id": Id})


async def with_summary(db: Db, run: Run) -> Run:
    """Only traces that answer a case of the run's version count towards its scores."""
    terms = {"run": run.id, "dataset": run.dataset_id, "version": run.dataset_version}
    [run.summary] = await db.all(RunSummary, _TOTALS, **terms)
    run.summary.scores = await db.all(ScoreSummary, _SCORES, **terms)
    return run


async def list_items(db: Db, reader: Actor, run: Run, query: RunItemQuery) -> RunItemPage:
    if query.unknown:
        where = Where(
            _OF_RUN, f"NOT {_ANSWERS_A_CASE}", run=run.id, dataset=run.dataset_id, version=run.dataset_version
        )
        strays, paging = await _STRAYS.page(db, where, query, prefix=REPLAN)
        await _add_scores(db, reader, strays)
        return RunItemPage(items=[RunItem(id=stray.item_id, traces=[stray]) for stray in strays], **paging)
    page = await list_cases(db, run.dataset_id, run.dataset_version, query)
    attempts = await db.all(Attempt, _ATTEMPTS, run=run.id, cases=[case.id for case in page.items])
    await _add_scores(db, reader, attempts)
    by_case: dict[str | None, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        by_case[attempt.item_id].append(attempt)
    items = [
        RunItem(
            id=c.id,
            seq=c.seq,
            input=c.input,
            expected_output=c.expected_output,
            metadata=c.metadata,
            traces=by_case[c.id],
        )
        for c in page.items
    ]
    return RunItemPage(items=items, **{field: getattr(page, field) for field in PageFields.__annotations__})


async def _add_scores(db: Db, reader: Actor, attempts: list[Attempt]) -> None:
    scores = await current_on_traces(db, reader, [attempt.id for attempt in attempts])
    for attempt in attempts:
        attempt.scores = scores[attempt.id]
