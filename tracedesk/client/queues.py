from collections.abc import Iterator, Sequence
from typing import Any, Literal, Unpack

from tracedesk.client.transport import Resource, given
from tracedesk.client.types import (
    Added,
    Answer,
    Deletion,
    Filled,
    Item,
    Next,
    Queue,
    QueueChange,
    QueueOptions,
    Status,
    Target,
    TraceFilter,
)


class Queues(Resource):
    """`queue` is a queue's name or its id."""

    path = "queues"

    def put(self, queue: str, /, score_configs: Sequence[str], **options: Unpack[QueueOptions]) -> Queue:
        """Create it, or replace its description and score configs."""
        return self._call(Queue, "PUT", queue, body={"score_configs": score_configs, **options})

    def update(self, queue: str, /, **changes: Unpack[QueueChange]) -> Queue:
        return self._call(Queue, "PATCH", queue, body=changes)

    def get(self, queue: str) -> Queue:
        return self._call(Queue, "GET", queue)

    def delete(self, queue: str, *, confirm: str | None = None) -> Deletion:
        """A dry run unless `confirm` is the queue's name."""
        return self._call(Deletion, "DELETE", queue, confirm=confirm)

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
        annotator: str | None = None,
        account: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Item]:
        """Oldest first."""
        return self._rows("items", queue, "items", status=status, annotator=annotator, account=account, limit=limit)

    def item(self, queue: str, item_id: str) -> Item:
        return self._call(Item, "GET", queue, "items", item_id)

    def reviews(self, queue: str, item_id: str) -> Sequence[dict[str, Any]]:
        return self._call(dict[str, list[dict[str, Any]]], "GET", queue, "items", item_id, "reviews")["reviews"]

    def next(self, queue: str, *, annotator: str) -> Next:
        """Claim the next item, or get back the one that `annotator` already holds."""
        return self._call(Next, "GET", queue, "next", annotator=annotator)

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
        correction: str | None = None,
        human_annotated: bool | None = None,
    ) -> Item:
        """Write the scores and complete the item, in one transaction."""
        review = {"scores": scores, "note": note, "correction": correction, "human_annotated": human_annotated}
        return self._act(queue, item_id, "submit", annotator=annotator, **review)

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
