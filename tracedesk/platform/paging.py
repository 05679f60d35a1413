"""Keyset paging, the same for every listing."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypedDict, TypeVar

import msgspec
from msgspec import Meta

from tracedesk.platform import jsontext
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.schemas import Input, Output

MAX_PAGE = 500
MAX_COUNT = 10_000

Seq = Annotated[int, Meta(ge=0, lt=2**63 - 1)]
PageSize = Annotated[int, Meta(ge=1, le=MAX_PAGE, description=f"a whole number from 1 to {MAX_PAGE}")]
T = TypeVar("T")


class PageQuery(Input, kw_only=True):
    limit: PageSize = 50
    cursor: str | None = None
    direction: Literal["next", "prev"] = "next"
    count: Annotated[bool, Meta(description="1 or 0")] = False


class Page(Output, kw_only=True):
    next_cursor: str | None = None
    prev_cursor: str | None = None
    total: int | None = None
    total_capped: bool = False


class PageFields(TypedDict, total=False):
    next_cursor: str
    prev_cursor: str
    total: int
    total_capped: bool


class Where:
    """Conditions that must all hold, with their values."""

    def __init__(self, *conditions: str, **params: Any) -> None:
        self.conditions = list(conditions)
        self.params = params

    def add(self, condition: str, *values: Any) -> None:
        """Each `{}` stands for one value. A condition with a value of None is left out."""
        if any(value is None for value in values):
            return
        names = [f"value_{len(self.params) + i}" for i in range(len(values))]
        self.params.update(zip(names, values, strict=True))
        self.conditions.append(condition.format(*(f"%({name})s" for name in names)))

    def __str__(self) -> str:
        return " AND ".join(self.conditions)


@dataclass(frozen=True)
class Listing(Generic[T]):
    """`key` maps each SQL column of the order to its type; a row has an attribute of the same name."""

    name: str
    row: type[T]
    columns: str
    source: str
    key: dict[str, Any]
    newest_first: bool = False

    async def page(self, db: Db, where: Where, query: PageQuery, *, prefix: str = "") -> tuple[list[T], PageFields]:
        """`direction=prev` with no cursor is the last page."""
        backwards = query.direction == "prev"
        descending = self.newest_first != backwards
        window = Where(*where.conditions, **where.params)
        if query.cursor:
            slots = ", ".join("{}" for _ in self.key)
            window.add(f"({', '.join(self.key)}) {'<' if descending else '>'} ({slots})", *self._read(query.cursor))
        order = ", ".join(f"{column} {'DESC' if descending else 'ASC'}" for column in self.key)
        rows = await db.all(
            self.row,
            f"{prefix}SELECT {self.columns} FROM {self.source} WHERE {window} ORDER BY {order} LIMIT {query.limit + 1}",
            **window.params,
        )
        beyond, behind = len(rows) > query.limit, bool(query.cursor)
        rows = rows[: query.limit][:: -1 if backwards else 1]
        fields = PageFields()
        if rows and (behind if backwards else beyond):
            fields["next_cursor"] = self._write(rows[-1])
        if rows and (beyond if backwards else behind):
            fields["prev_cursor"] = self._write(rows[0])
        if query.count:
            total = await db.value(
                f"{prefix}SELECT count(*) FROM (SELECT FROM {self.source} WHERE {where} LIMIT {MAX_COUNT + 1}) rows",
                **where.params,
            )
            fields["total"], fields["total_capped"] = min(total, MAX_COUNT), total > MAX_COUNT
        return rows, fields

    def _write(self, row: T) -> str:
        values = [getattr(row, column.rpartition(".")[2]) for column in self.key]
        return base64.urlsafe_b64encode(msgspec.json.encode([self.name, *values])).rstrip(b"=").decode()

    def _read(self, cursor: str) -> list[Any]:
        try:
            match jsontext.loads(base64.urlsafe_b64decode(cursor + "==")):
                case [self.name, *values]:
                    return [msgspec.convert(*pair) for pair in zip(values, self.key.values(), strict=True)]
        except ValueError:
            pass
        raise Invalid(f"`cursor` is not one that the listing of {self.name} gave out")


async def every_row(list_page: Callable[[PageQuery], Awaitable[Page]], plural: str) -> list[Any]:
    """Of a listing that is known to be short."""
    rows, query = [], PageQuery(limit=MAX_PAGE)
    while True:
        page = await list_page(query)
        rows += getattr(page, plural)
        if not page.next_cursor:
            return rows
        query.cursor = page.next_cursor
