"""Which column of a file holds which field."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tracedesk.platform.errors import Invalid

HEADER_WITHIN = 50  # rows
NO_COLUMN = "none"

Row = tuple[str, list[str]]  # its place, as in "line 7", and its cells

# The first name of each is the field's own, and wins over the others.
USUAL_NAMES = {
    "input": "input question prompt query usermessage userinput request instruction",
    "output": "output answer response completion reply assistantmessage assistant",
    "messages": "messages conversation",
    "id": "id traceid",
    "session_id": "sessionid session threadid thread conversationid",
    "user_id": "userid user",
    "timestamp": "timestamp createdat datetime date",
}
_FIELD_OF = {name: field for field, names in USUAL_NAMES.items() for name in names.split()}


@lru_cache(maxsize=1024)
def plain(heading: object) -> str:
    """`Session ID`, `session-id` and `sessionId` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(heading)).casefold())


class Naming:
    def __init__(self, chosen: dict[str, str]) -> None:
        for field in chosen.keys() - USUAL_NAMES.keys():
            raise Invalid(f"there is no field {field} to give a column; the fields are {', '.join(USUAL_NAMES)}")
        self._chosen = {field: heading for field, heading in chosen.items() if heading != NO_COLUMN}
        self._may_hold_time = chosen.get("timestamp") != NO_COLUMN
        self._field_of = {name: field for name, field in _FIELD_OF.items() if field not in chosen}
        self._field_of |= {plain(heading): field for field, heading in self._chosen.items()}

    def fields_in(self, headings: Iterable[object]) -> set[str]:
        return {field for heading in headings if (field := self._field_of.get(plain(heading)))}

    def is_header(self, headings: Iterable[object]) -> bool:
        fields = self.fields_in(headings)
        return "messages" in fields or {"input", "output"} <= fields

    def assign(self, headings: Sequence[str], place: str, *, every_chosen: bool) -> dict[str, str]:
        """From each field to its heading. Of two candidates, the other becomes metadata, unless that is a guess."""
        candidates: dict[str, list[str]] = {}
        for heading in headings:
            if field := self._field_of.get(plain(heading)):
                candidates.setdefault(field, []).append(heading)
        for field in self._chosen.keys() - candidates.keys() if every_chosen else ():
            raise Invalid(f"{place}: there is no column {self._chosen[field]}, which was chosen for {field}")
        assigned = {}
        for field, found in candidates.items():
            own = [heading for heading in found if plain(heading) == plain(field)]
            if len(own or found) > 1:
                raise Invalid(
                    f"{place}: {' and '.join(own or found)} could each be the {field}; {self.how_to_choose(field)}"
                )
            [assigned[field]] = own or found
        return assigned | self._companions(headings, assigned)

    def _companions(self, headings: Sequence[str], assigned: dict[str, str]) -> dict[str, str]:
        """Columns that complete another: an instruction beside an input, and a time beside a date."""
        wanted = {"instruction": "input" not in self._chosen, "time": self._may_hold_time}
        return {plain(h): h for h in headings if wanted.get(plain(h)) and h not in assigned.values()}

    @staticmethod
    def how_to_choose(field: str) -> str:
        return f"name its column with `column.{field}`, or --column {field}=HEADING"

    def no_header(self, seen: Iterable[object]) -> Invalid:
        listed = ", ".join(str(heading)[:40] for heading in list(seen)[:20] if heading not in (None, ""))
        return Invalid(
            "no columns for the input and the output were found (such as question and answer, prompt and response, "
            f"or messages){f' among {listed}' if listed else ''}; name them with `column.input` and `column.output`, "
            "or --column input=HEADING",
            code="COLUMNS_NOT_FOUND",
        )
