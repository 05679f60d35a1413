"""Queues, items and answers, to and from the shapes of /v1/annotation-queues."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec.structs import asdict

from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.parsing import convert
from tracedesk.queues.families.pinned_schemas import (
    Evaluator,
    EvaluatorSpec,
    FromScores,
    GivenScore,
    PinnedItem,
    PinnedQueue,
    PinnedTarget,
    ReservedCounts,
)
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Item
from tracedesk.queues.rubric import read_entry
from tracedesk.queues.schemas import Queue, ScoreSelection, Target
from tracedesk.scores.configs import configs_at, name_of
from tracedesk.scores.schemas import Answer, Config

_OUTPUT_CONFIG = ("min", "max", "categories", "multiple", "direction", "pass_threshold", "pass_categories")
_AS_IN_QUEUE = (
    "id", "name", "target_type", "reservation_minutes", "created_at", "updated_at", "description", "instructions",
    "archived_at", "created_by",
)  # fmt: skip


async def shaped_queues(db: Db, queues: list[Queue], *, in_full: bool = False) -> list[PinnedQueue]:
    configs = await configs_at(db, (read_entry(entry) for queue in queues for entry in queue.score_configs))
    shaped = []
    for queue in queues:
        specs = [_spec(configs[entry]) for entry in map(read_entry, queue.score_configs) if entry in configs]
        shaped.append(
            PinnedQueue(
                object="annotation_queue",
                evaluators=[msgspec.convert(spec, Evaluator, from_attributes=True) for spec in specs],
                evaluator_specs=specs if in_full else None,
                counts=counts_in(queue),
                **{name: getattr(queue, name) for name in _AS_IN_QUEUE},
            )
        )
    return shaped


def counts_in(queue: Queue) -> ReservedCounts:
    counts = queue.counts
    return ReservedCounts(counts.pending - queue.reserved, queue.reserved, counts.completed, counts.skipped)


def shaped_item(queue: QueueRow, item: Item) -> PinnedItem:
    return PinnedItem(
        object="annotation_queue_item",
        id=item.id,
        queue_id=queue.public_id,
        target_type=queue.target_type,
        target=PinnedTarget(
            request_id=None if item.run_id else item.trace_id,
            observation_id=item.observation_id,
            thread_id=item.session_id,
            experiment_id=item.run_id,
            item_id=item.item_id,
        ),
        status="reserved" if item.claimed_by else item.status,
        created_at=item.added_at,
        reserved_by=item.claimed_by,
        reserved_until=item.claimed_until,
        completed_by=item.completed_by,
        completed_at=item.completed_at,
        skip_reason=item.skip_reason,
    )


@contextmanager
def in_own_words() -> Iterator[None]:
    try:
        yield
    except Invalid as refusal:
        for theirs, own in {"trace_id": "request_id", "session_id": "thread_id", "run_id": "experiment_id"}.items():
            refusal.message = refusal.message.replace(f"`{theirs}`", f"`{own}`")
        raise


def as_target(given: PinnedTarget) -> Target:
    step = given.observation_id if given.request_id else None
    return Target(given.request_id, step, given.thread_id, given.experiment_id, given.item_id)


def as_selection(given: FromScores) -> ScoreSelection:
    name, pin = read_entry(given.evaluator)
    return ScoreSelection(
        name=name,
        config_version=given.evaluator_version or pin,
        verdict=None if given.passed is None else "pass" if given.passed else "fail",
        run_id=given.experiment_id,
        **{field: value for field, value in asdict(given).items() if field in ("min", "max", "from_", "to", "limit")},
    )


async def as_answer(db: Db, given: GivenScore) -> Answer:
    name, pin = read_entry(given.evaluator_id)
    holder = {"str": "string_value", "list": "string_values"}.get(type(given.value).__name__, "value")
    fields = {"name": await name_of(db, name), holder: given.value, "comment": given.comment, "config_version": pin}
    answer: Answer = convert(fields, Answer, "field")
    return answer


def _spec(config: Config) -> EvaluatorSpec:
    stated = msgspec.to_builtins(config)
    return EvaluatorSpec(
        evaluator_id=config.id,
        output_type=config.data_type,
        output_config={name: stated[name] for name in _OUTPUT_CONFIG if name in stated},
        **{
            name: getattr(config, name)
            for name in ("version", "name", "method", "scope", "description", "instructions")
        },
    )
