"""Turning a queue's completed items into a dataset's cases."""

from typing import Any

import msgspec

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.datasets.cases import put_cases
from tracedesk.datasets.schemas import NewCase
from tracedesk.insights.labels import Given, Label, human_label
from tracedesk.insights.trust_schemas import DatasetExport, ExportedCases
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.queues.corrections import case_from
from tracedesk.queues.exporting import Reviewed, names_ever_asked, reviewed_parts
from tracedesk.queues.finding import QueueRow
from tracedesk.scores.configs import versions_of
from tracedesk.scores.schemas import Config


async def export_to_dataset(db: Db, actor: Actor, queue: QueueRow, wanted: DatasetExport) -> ExportedCases:
    """Each part is a version of its own. Doing it again rewords the same cases."""
    await record(db, actor, Action.QUEUE_EXPORTED, queue.public_id, queue.name, dataset=wanted.dataset)
    versions = {name: await versions_of(db, name) for name in await names_ever_asked(db, queue)}
    result = ExportedCases(items=0, changed=0)
    await db.commit()
    async for part in reviewed_parts(db, actor, queue):
        found = (_case(queue, one, versions, wanted.verdict) for one in part if one.item.status == "completed")
        if cases := [case for case in found if case]:
            result.items += len(cases)
            result.changed += (await put_cases(db, actor, wanted.dataset, cases)).changed
            await db.commit()
    return result


def _case(
    queue: QueueRow, reviewed: Reviewed, versions: dict[str, dict[int | None, Config]], only: str | None
) -> NewCase | None:
    """It expects a correction that was not overruled; else what the run's case did; else the output, if it passed."""
    answers = [
        msgspec.convert(one, Given, from_attributes=True) for review in reviewed.reviews for one in review.answers
    ]
    names = [one.name for review in reviewed.reviews for one in review.answers]
    labels = {
        name: human_label([one for one, its in zip(answers, names, strict=True) if its == name], versions.get(name, {}))
        for name in dict.fromkeys(names)
    }
    passes = {label.passed for label in labels.values()} - {None}
    verdict = "fail" if False in passes else "pass" if passes else None
    exchange = reviewed.exchange
    if exchange.input is None or only not in (None, verdict):
        return None
    facts: dict[str, Any] = {
        "verdict": verdict,
        "labels": {name: _shown(label) for name, label in labels.items() if _shown(label) is not None},
    }
    for review in reversed(reviewed.reviews):
        is_overruled = any(
            one.verdict and labels[one.name].passed not in (None, one.verdict == "pass") for one in review.answers
        )
        if review.correction is not None and not is_overruled:
            return case_from(queue, reviewed.item, exchange, review.correction, review.reviewer, **facts)
    expected = exchange.expected_output or (exchange.output if verdict == "pass" else None)
    return case_from(queue, reviewed.item, exchange, expected, **facts)


def _shown(label: Label) -> Any:
    if label.data_type == "boolean" and label.value is not None:
        return bool(label.value)
    return ", ".join(label.choice) if label.choice else label.value
