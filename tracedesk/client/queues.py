from collections.abc import Iterator, Sequence
from typing import Any, Literal, Unpack

from tracedesk.client.queue_types import (
    Added,
    Correction,
    Filled,
    Item,
    Next,
    Queue,
    QueueChange,
    QueueOptions,
    ScoreCriteria,
    Status,
    Target,
)
from tracedesk.client.transport import Resource, given
from tracedesk.client.types import Answer, Deletion, Record, TraceFilter


class Queues(Resource):
    """`queue` is a queue's name or its id."""

    path = "queues"

    def put(self, queue: str, /, score_configs: Sequence[str] = (), **options: Unpack[QueueOptions]) -> Queue:
        """Create it, or replace its description and score configs."""
        return self._call(Queue, "PUT", queue, body={"score_configs": score_configs, **options})

    def update(self, queue: str, /, **changes: Unpack[QueueChange]) -> Queue:
        return self._call(Queue, "PATCH", queue, body=changes)

    def get(self, queue: str) -> Queue:
        return self._call(Queue, "GET", queue)

    def delete(self, queue: str, *, confirm: str | None = None) -> Deletion:
        """A dry run unless `confirm` is the queue's name."""
        return self._call(Deletion, "DELETE", queue, confirm=confirm)

    def archive(self, queue: str) -> Queue:
        return self._call(Queue, "POST", queue, "archive")

    def unarchive(self, queue: str) -> Queue:
        return self._call(Queue, "POST", queue, "unarchive")

    def populate(self, queue: str) -> Filled:
        """Add the newest 500 matches of its stored filter that it does not hold yet."""
        return self._call(Filled, "POST", queue, "populate")

    def add_from_scores(self, queue: str, name: str, **selection: Unpack[ScoreCriteria]) -> Filled:
        body = {field.removesuffix("_"): value for field, value in given(name=name, **selection).items()}
        return self._call(Filled, "POST", queue, "items", "from-scores", body=body)

    def add_disagreements(self, queue: str, name: str, /, **query: Any) -> Filled:
        """Those of the judge `name` with people. `query` is as for a calibration."""
        body = {field.removesuffix("_"): value for field, value in given(name=name, **query).items()}
        return self._call(Filled, "POST", queue, "items", "from-disagreements", body=body)

    def agreement(self, queue: str) -> Record:
        return self._call(Record, "GET", queue, "agreement")

    def pass_rate(self, queue: str, *, judge: str | None = None, against: str | None = None) -> Record:
        return self._call(Record, "GET", queue, "pass-rate", judge=judge, against=against)

    def export(self, queue: str, format: str = "jsonl") -> Iterator[bytes]:
        """A row for each review, as `csv` or `jsonl`."""
        return self._transport.download(self.path, queue, "export", query={"format": format})

    def export_to_dataset(self, queue: str, dataset: str, *, verdict: Literal["pass", "fail"] | None = None) -> Record:
        return self._call(Record, "POST", queue, "export-to-dataset", body=given(dataset=dataset, verdict=verdict))

    def add(self, queue: str, targets: Sequence[Target]) -> Added:
        """Up to 1,000, all or nothing."""
        return self._call(Added, "POST", queue, "items", body=list(targets))

    def add_from_traces(
        self,
        queue: str,
        *,
        limit: int | None = None,
        order: Literal["newest", "random"] | None = None,
        **filters: Unpack[TraceFilter],
    ) -> Filled:
        return self._call(Filled, "POST", queue, "items", "from-traces", limit=limit, order=order, **filters)

    def items(
        self,
        queue: str,
        *,
        status: Status | None = None,
        disputed: bool | None = None,
        annotator: str | None = None,
        account: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Item]:
        """Oldest first."""
        whose = {"annotator": annotator, "account": account}
        return self._rows("items", queue, "items", status=status, disputed=disputed, limit=limit, **whose)

    def item(self, queue: str, item_id: str) -> Item:
        return self._call(Item, "GET", queue, "items", item_id)

    def content(self, queue: str, item_id: str) -> Record:
        """The item with its trace, thread or case, and the questions to answer."""
        return self._call(Record, "GET", queue, "items", item_id, "content")

    def reviews(self, queue: str, item_id: str) -> Sequence[dict[str, Any]]:
        return self._call(dict[str, list[dict[str, Any]]], "GET", queue, "items", item_id, "reviews")["reviews"]

    def next(self, queue: str, *, annotator: str) -> Next:
        """Claim the next item, or get back the one that `annotator` already holds."""
        return self._call(Next, "GET", queue, "next", annotator=annotator)

    def claim(self, queue: str, item_id: str, *, annotator: str) -> Item:
        """This item, in place of the one that `annotator` holds."""
        return self._act(queue, item_id, "claim", annotator=annotator)

    def complete(self, queue: str, item_id: str, *, annotator: str) -> Item:
        """With the scores that are already on the item's target."""
        return self._act(queue, item_id, "complete", annotator=annotator)

    def submit(
        self,
        queue: str,
        item_id: str,
        scores: Sequence[Answer],
        *,
        annotator: str,
        note: str | None = None,
        human_annotated: bool | None = None,
        **correction: Unpack[Correction],
    ) -> Item:
        """Write the scores and complete the item, in one transaction."""
        review = {"scores": scores, "note": note, "human_annotated": human_annotated, **correction}
        return self._act(queue, item_id, "submit", annotator=annotator, **review)

    def annotate(
        self,
        queue: str,
        item_id: str,
        *,
        annotator: str,
        verdict: Literal["pass", "fail"] | None = None,
        label: str | None = None,
        score: float | None = None,
        notes: str | None = None,
        **correction: Unpack[Correction],
    ) -> Item:
        """`submit`, for the pass/fail form."""
        form = {"verdict": verdict, "label": label, "score": score, "notes": notes, **correction}
        return self._act(queue, item_id, "annotate", annotator=annotator, **form)

    def resolve(
        self,
        queue: str,
        item_id: str,
        scores: Sequence[Answer] = (),
        *,
        annotator: str,
        verdict: Literal["pass", "fail"] | None = None,
        note: str | None = None,
    ) -> Item:
        """Decide a disputed item, or finish any pending one with the reviews that it has."""
        return self._act(queue, item_id, "resolve", annotator=annotator, scores=scores, verdict=verdict, note=note)

    def undo(self, queue: str, item_id: str, *, annotator: str) -> Item:
        """Take back the answer or skip of `annotator`."""
        return self._act(queue, item_id, "undo", annotator=annotator)

    def skip(self, queue: str, item_id: str, *, annotator: str, reason: str | None = None) -> Item:
        return self._act(queue, item_id, "skip", annotator=annotator, reason=reason)

    def reopen(self, queue: str, item_id: str, *, annotator: str) -> Item:
        return self._act(queue, item_id, "reopen", annotator=annotator)

    def release(self, queue: str, item_id: str, *, annotator: str, later: bool = False) -> Item:
        """Give up the claim. With `later`, the item is offered to `annotator` last."""
        return self._act(queue, item_id, "release", annotator=annotator, later=later)

    def remove(self, queue: str, item_id: str) -> None:
        self._call(object, "DELETE", queue, "items", item_id)

    def list(self) -> Iterator[Queue]:
        return self._rows("queues")

    def _act(self, queue: str, item_id: str, action: str, **body: Any) -> Item:
        return self._call(Item, "POST", queue, "items", item_id, action, body=given(**body))
