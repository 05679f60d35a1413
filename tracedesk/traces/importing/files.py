"""From a file's bytes to its records, whether it is CSV, Excel or JSON Lines."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from tracedesk.platform import jsontext
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.admission import MIB
from tracedesk.traces.importing.columns import HEADER_WITHIN, Naming, Row
from tracedesk.traces.importing.schemas import ImportOptions
from tracedesk.traces.importing.workbooks import sheet_rows

MAX_FILE = 200 * MIB
SEPARATORS = ",;\t|"

_JSON_START = re.compile(r'\A\s*+[{\[]|^\{"[^"]', re.M)  # the file's, or that of a line below a stray one

csv.field_size_limit(MAX_FILE)


class Record(NamedTuple):
    place: str
    values: dict[str, Any]
    fields: dict[str, str]  # from each field to its key in `values`


def records_in(file: IO[bytes], options: ImportOptions) -> Iterator[Record]:
    file.seek(0)
    naming, start = Naming(options.column), file.read(4)
    if start == b"PK\x03\x04":
        return _tabulate(sheet_rows(file, naming, options.sheet), naming)
    if start == b"\xd0\xcf\x11\xe0":
        raise Invalid("this is an old .xls workbook, or one with a password; save it as .xlsx or CSV")
    lines = _lines(file, options.encoding or json.detect_encoding(start))
    head, size = [], 0
    while size < MIB and (line := next(lines, None)) is not None:
        head.append(line)
        size += len(line)
    text, lines = "".join(head)[:MIB], itertools.chain(head, lines)
    if not text.strip():
        raise Invalid("the file is empty")
    separator = _separator(text, naming)
    if _JSON_START.search(text) and not any(naming.is_header(c) for _, c in _first_rows(text, separator)):
        return _json_records(_json_values(lines, is_array=text.lstrip().startswith("[")), naming)
    return _tabulate(_csv_rows(lines, separator), naming)


def _lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    number = 1
    try:
        with open(file.fileno(), encoding=encoding, errors="surrogateescape", closefd=False) as text:
            text.seek(0)
            for number, line in enumerate(text, 1):
                line.encode()  # fails on what could not be decoded, and so on the very line
                yield line.removeprefix("\ufeff") if number == 1 else line
    except LookupError:
        raise Invalid(f"there is no text encoding {encoding}") from None
    except UnicodeError:
        raise Invalid(
            f"line {number} is not {encoding.removesuffix('-sig').upper()} text; save the file as CSV UTF-8, "
            "or name its `encoding`, such as windows-1252"
        ) from None


def _json_records(entries: Iterable[tuple[str, Any]], naming: Naming) -> Iterator[Record]:
    assigned: dict[tuple[str, ...], dict[str, str]] = {}
    for place, values in entries:
        if not isinstance(values, dict):
            raise Invalid(f"{place} must be a JSON object")
        keys = tuple(values)
        if keys not in assigned:
            if not naming.fields_in(values) & {"input", "output", "messages"}:
                raise Invalid(f"{place}: {naming.no_header(values).message}", code="COLUMNS_NOT_FOUND")
            assigned[keys] = naming.assign(keys, place, every_chosen=not assigned)
        yield Record(place, values, assigned[keys])
    headings = list(dict.fromkeys(key for keys in assigned for key in keys))
    if headings and not naming.is_header(headings):
        raise naming.no_header(headings)


def _json_values(lines: Iterable[str], *, is_array: bool) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(["".join(lines)] if is_array else lines, 1):
        try:
            value = jsontext.loads(line.encode()) if line.strip() else []
        except ValueError as error:
            raise Invalid(f"{'the file' if is_array else f'line {number}'} is not valid JSON: {error}") from None
        if is_array:
            yield from ((f"entry {position}", entry) for position, entry in enumerate(value, 1))
        elif line.strip():
            yield f"line {number}", value


def _csv_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", [jsontext.storable(cell).strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise Invalid(f"line {line}: a quoted cell is not closed, or a quote inside one is not doubled") from None


def _first_rows(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(Invalid):  # the wrong separator, or a fault that reading the whole file will name
        rows.extend(
            itertools.islice((row for row in _csv_rows(io.StringIO(text), separator) if any(row[1])), HEADER_WITHIN)
        )
    return rows


def _separator(text: str, naming: Naming) -> str:
    """The one that makes a header soonest; failing that, the most columns, for the error to list."""

    def merit(separator: str) -> tuple[int, int]:
        rows = _first_rows(text, separator)
        header = next((n for n, (_, cells) in enumerate(rows) if naming.is_header(cells)), HEADER_WITHIN)
        return -header, max((len(cells) for _, cells in rows[: header + 1][:5]), default=0)

    return max(SEPARATORS, key=merit)


def _find_header(rows: Iterator[Row], naming: Naming) -> Row:
    """It may have a title above it."""
    widest: list[str] = []
    for number, (place, cells) in enumerate(itertools.islice(rows, HEADER_WITHIN)):
        if naming.is_header(cells):
            return place, cells
        if number < 5 and sum(map(bool, cells)) > sum(map(bool, widest)):
            widest = cells
    raise naming.no_header(widest)


def _tabulate(rows: Iterable[Row], naming: Naming) -> Iterator[Record]:
    filled = (row for row in rows if any(row[1]))
    place, header = _find_header(filled, naming)
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    for number, name in enumerate(names, 1):
        if name in names[: number - 1]:
            raise Invalid(f"{place}, column {number}: there is already a column {name}")
    fields = naming.assign(header, place, every_chosen=True)
    named = max(number for number, name in enumerate(header, 1) if name)
    needed = max(header.index(fields[field]) + 1 for field in ("input", "output", "messages") if field in fields)
    for place, cells in filled:
        if cells == header:  # repeated on each printed page, or where two files were joined
            continue
        if extra := next((n for n, cell in enumerate(cells[named:], named + 1) if cell), None):
            raise Invalid(
                f"{place}, column {extra}: the header has no such column; a cell with a separator needs quotes"
            )
        if len(cells) < needed and place.startswith("line"):
            raise Invalid(f"{place}, column {len(cells) + 1}: the row ends before its {names[needed - 1]}")
        yield Record(place, dict(zip(names, cells, strict=False)), fields)
