"""Which column of a file holds which field."""

import re
import unicodedata
from collections.abc import Iterable

from tracedesk.platform.errors import Invalid

# The first name of each is the field's own, and wins over the others.
USUAL_NAMES = {
    "input": "input question prompt query usermessage userinput request instruction",
    "output": "output answer response completion reply assistantmessage assistant",
    "messages": "messages conversation",
    "id": "id traceid",
    "session_id": "sessionid session threadid thread conversationid",
    "user_id": "userid user",
    "timestamp": "timestamp createdat datetime date time",
}
_FIELD_OF = {name: field for field, names in USUAL_NAMES.items() for name in names.split()}


def plain(heading: object) -> str:
    """`Session ID`, `session-id` and `sessionId` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(heading)).casefold())


class Naming:
    def __init__(self, chosen: dict[str, str]) -> None:
        for field in chosen.keys() - USUAL_NAMES.keys():
            raise Invalid(f"there is no field {field} to give a column; the fields are {', '.join(USUAL_NAMES)}")
        self._chosen = chosen
        self._field_of = {name: field for name, field in _FIELD_OF.items() if field not in chosen}
        self._field_of |= {plain(heading): field for field, heading in chosen.items()}

    def fields_in(self, headings: Iterable[object]) -> set[str]:
        return {field for heading in headings if (field := self._field_of.get(plain(heading)))}

    def is_header(self, headings: Iterable[object]) -> bool:
        fields = self.fields_in(headings)
        return "messages" in fields or {"input", "output"} <= fields

    def assign(self, headings: Iterable[str], place: str, *, every_chosen: bool) -> dict[str, str]:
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
        return assigned

    @staticmethod
    def how_to_choose(field: str) -> str:
        return f"name its column with `column.{field}`"

    def no_header(self, seen: Iterable[object]) -> Invalid:
        listed = ", ".join(str(heading)[:40] for heading in list(seen)[:20] if heading not in (None, ""))
        return Invalid(
            "no columns for the input and the output were found (such as question and answer, prompt and response, "
            f"or messages){f' among {listed}' if listed else ''}; name them with `column.input` and `column.output`",
            code="COLUMNS_NOT_FOUND",
        )
