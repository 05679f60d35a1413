"""The rows of an Excel workbook, as a CSV file would hold them."""

import itertools
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import IO, Any

from tracedesk.platform import jsontext
from tracedesk.platform.errors import Invalid, TooLarge
from tracedesk.platform.http.admission import MIB
from tracedesk.traces.importing.columns import HEADER_WITHIN, Naming, Row

MAX_INFLATED_WORKBOOK = 1024 * MIB
MAX_SHEET_ROWS = 1_048_576  # Excel's own

_LONGEST_TAG = 50_000  # a formula has at most 8,192 characters, each perhaps escaped
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z0-9]{2,10})"(?: s="[0-9]+")?><f>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')

Merges = dict[int, list[tuple[int, int]]]  # from a first row to each column and last row


def sheet_rows(file: IO[bytes], naming: Naming, wanted: str | None) -> Iterator[Row]:
    import openpyxl  # seldom needed, and not small

    try:
        archive = zipfile.ZipFile(file)
        if sum(part.file_size for part in archive.infolist()) > MAX_INFLATED_WORKBOOK:
            raise TooLarge(f"the workbook inflates past the limit of {MAX_INFLATED_WORKBOOK // MIB} MiB")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if wanted in (None, sheet.title)]
        if not sheets:
            raise Invalid(f"there is no sheet {wanted}; the workbook has {', '.join(book.sheetnames)}")
        fitting = [
            s for s in sheets if any(naming.is_header(c) for _, c in itertools.islice(_rows_of(s), HEADER_WITHIN))
        ]
        if len(fitting) > 1:
            raise Invalid(f"the sheets {', '.join(s.title for s in fitting)} each hold conversations; choose a `sheet`")
        sheet: Any = (fitting or sheets)[0]
        merges = _survey(archive.open(sheet._worksheet_path))
        yield from _filled_down(_rows_of(sheet), merges, naming)
    except (Invalid, TooLarge):
        raise
    except Exception as error:  # openpyxl has no one exception for a damaged file
        raise Invalid("this is not an Excel workbook that can be read; save it as .xlsx or CSV") from error


def _survey(sheet: IO[bytes]) -> Merges:
    """What openpyxl does not tell when it streams: merged cells, and formulas that were never worked out."""
    from openpyxl.utils import column_index_from_string

    merges: Merges = {}
    markup = b""
    while more := sheet.read(MIB):
        markup = markup[-_LONGEST_TAG:] + more
        if b"<f>" in markup and (formula := _UNCALCULATED.search(markup)):
            cell = formula[1].decode()
            raise Invalid(f"cell {cell} is a formula with no saved value; open and save the workbook first")
        for column, first, last in _MERGED.findall(markup):
            merges.setdefault(int(first), []).append((column_index_from_string(column.decode()) - 1, int(last)))
    return merges


def _filled_down(rows: Iterator[Row], merges: Merges, naming: Naming) -> Iterator[Row]:
    """A cell that is merged over several rows belongs to each of them, unless it is a heading."""
    spanning: dict[int, tuple[str, int]] = {}
    for number, (place, cells) in enumerate(rows, 1):
        spanning = {column: span for column, span in spanning.items() if span[1] >= number}
        for column, (value, _) in spanning.items() if any(cells) else ():
            cells.extend([""] * (column + 1 - len(cells)))
            cells[column] = value
        if number in merges and not naming.is_header(cells):
            spanning |= {column: (cells[column], last) for column, last in merges[number] if column < len(cells)}
        yield place, cells


def _rows_of(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record them wrongly
    for number, values in enumerate(itertools.islice(sheet.iter_rows(values_only=True), MAX_SHEET_ROWS), 1):
        texts = (unescape(v).encode(errors="replace").decode() if isinstance(v, str) else _as_typed(v) for v in values)
        cells = [jsontext.storable(text).replace("\r\n", "\n").strip() for text in texts]
        yield f"row {number}", cells


def _as_typed(value: object) -> str:
    """A number or a date as a CSV file would hold it, so that both give the same conversations."""
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
