from collections.abc import Sequence
from typing import Any

import msgspec
from psycopg.types.json import Json


class Batch:
    """Sends many rows in one statement, as one JSON array. (Row-level security rules out COPY.)"""

    def __init__(self, **types: str) -> None:
        self._binary = [column for column, type in types.items() if type == "bytea"]
        self._names = tuple(types)
        self.columns = ", ".join(types)
        definitions = ", ".join(f"{column} {type}" for column, type in types.items())
        self.rows = f"json_to_recordset(%(batch)b) AS batch({definitions})"
        self.overwrite = ", ".join(f"{column} = excluded.{column}" for column in types)

    def of(self, rows: Sequence[Any]) -> dict[str, Any]:
        """The statement's parameters, from objects with an attribute for each column."""
        records = [{name: value for name in self._names if (value := getattr(row, name)) is not None} for row in rows]
        for name in self._binary:
            for record in records:
                record[name] = f"\\x{record[name].hex()}"
        return {"batch": Json(msgspec.json.encode(records), dumps=bytes)}
