"""Builds the sample project with the same functions that serve the API."""

from datetime import timedelta

from msgspec.structs import replace

from tracedesk.auth.setting_up import enter_first_organisation
from tracedesk.demo.spans import PRICES, load_script, spans_of
from tracedesk.platform.access import SYSTEM
from tracedesk.platform.database import Db
from tracedesk.platform.errors import StartupError
from tracedesk.platform.models import now
from tracedesk.queues import declaring, filling
from tracedesk.queues.schemas import QueueDeclaration, Target
from tracedesk.scores.configs import put_config
from tracedesk.scores.schemas import Definition, NewScore
from tracedesk.scores.writing import post_scores
from tracedesk.tenants.organising import create_project
from tracedesk.traces import ingesting
from tracedesk.traces.pricing import put_price

_QUEUE_NAME = "sample-review"
_QUEUE = QueueDeclaration(
    description="Did the assistant answer correctly, and how did it sound? All conversations are invented.",
    instructions="Check the reply against what the assistant retrieved. The judge is **sometimes wrong**.",
    score_configs=["tone", "accuracy"],
)
_CONFIGS = {
    "tone": Definition(
        data_type="categorical",
        categories=["warm", "neutral", "curt"],
        pass_categories=["warm", "neutral"],
        description="How does the reply sound?",
    ),
    "accuracy": Definition(
        data_type="numeric",
        direction="higher",
        min=0,
        max=1,
        pass_threshold=0.5,
        method="llm_judge",
        description="Does the reply agree with the articles and the order?",
    ),
}


async def add_sample_project(db: Db) -> bool:
    """False if it is there already."""
    await db.take_turns("sample project")
    if await db.value("SELECT true FROM projects WHERE is_sample"):
        return False
    if await db.value("SELECT first_org_id IS NULL AND EXISTS (SELECT FROM accounts) FROM installation"):
        raise StartupError("--demo adds to the organisation that the set-up link creates, and this server has none")
    await enter_first_organisation(db, SYSTEM, "My organisation")
    project = await create_project(db, SYSTEM, "Sample project (invented)", is_sample=True)
    await db.enter(project.org_id, project.id)

    script, started = load_script(), now()
    traces = [spans_of(script, n, started - timedelta(minutes=5 + 470 * n)) for n in range(len(script.conversation))]
    trace_ids = [spans[0].trace_id for spans in traces]
    await ingesting.store(db, ingesting.prepare(span for spans in traces for span in spans))
    for name, definition in _CONFIGS.items():
        await put_config(db, SYSTEM, name, definition)
    for model, rates in PRICES.items():
        await put_price(db, SYSTEM, model, rates)
    judgements = [
        NewScore(trace_id=trace_id, name="accuracy", value=told.accuracy, comment=told.reasoning)
        for trace_id, told in zip(trace_ids, script.conversation, strict=True)
        if told.accuracy is not None
    ]
    await post_scores(db, replace(SYSTEM, label="Sample judge"), judgements)
    await declaring.declare(db, SYSTEM, _QUEUE_NAME, _QUEUE)
    await filling.add_targets(db, SYSTEM, _QUEUE_NAME, [Target(trace_id) for trace_id in trace_ids])
    return True
