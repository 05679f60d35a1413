"""Reading a column of times, however its dates are spelled. Where that would be a guess, it refuses."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from tracedesk.platform.errors import Invalid
from tracedesk.platform.zones import zone_named
from tracedesk.traces.importing.schemas import ImportOptions

_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})([./-])([0-9]{1,2})\2(?:[0-9]{4}|[0-9]{2})(?![0-9])")
_NUMBER = re.compile(r"[0-9]{5,19}(?:[.,][0-9]+)?")
_CLOCK = re.compile(r"[0-9]{1,2}:[0-9]{2}")
_EAST_ASIAN_DATE = re.compile(r"([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일]")
# dateutil reads GMT+2 as POSIX does, with the sign reversed. JavaScript adds the zone's name in brackets.
_AROUND_AN_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-][0-9])|(?<=[0-9]) \(.*\)$")
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# Parsing twice, with each as the default, shows whether the text left out part of the date.
_DEFAULTS = datetime(2001, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001


def joined(date: str, time: str) -> str:
    """A column named `time` may hold the date's time of day, a whole timestamp, or something else, such as seconds."""
    if not date:
        return time if _CLOCK.search(time) and not _CLOCK.match(time) else ""
    day = date.removesuffix("T00:00:00")  # a spreadsheet's date
    return f"{day} {time}" if _CLOCK.match(time) and not _CLOCK.search(day) and not _NUMBER.fullmatch(day) else date


class TimeReader:
    """`cells` are the whole column, each as its place and text. A time with no zone is in `options.timezone`."""

    def __init__(self, cells: Iterable[tuple[str, str]], options: ImportOptions) -> None:
        self._zone = zone_named(options.timezone)
        self._day_first = options.dates == "day-first" if options.dates else _is_day_first(cells)

    def read(self, place: str, text: str) -> datetime | None:
        try:
            moment = _read(text, self._day_first) if text else None
            moment = moment and (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).astimezone(UTC)
            if moment and not 1970 <= moment.year < 2200:
                raise ValueError
        except (ValueError, OverflowError, OSError):
            raise Invalid(f"{place}: {text[:60]} is not a date and time, such as 2027-01-31 09:00") from None
        return moment


def _is_day_first(cells: Iterable[tuple[str, str]]) -> bool:
    unclear = ""
    for place, text in cells:
        if match := _DAY_AND_MONTH.match(text):
            if int(match[1]) > 12 or int(match[3]) > 12:
                return int(match[1]) > 12
            if match[2] != "." and int(match[1]) != int(match[3]):  # with dots, the day comes first everywhere
                unclear = unclear or f"{place}: {text[:60]}"
    if unclear:
        raise Invalid(f"{unclear} could be either day or month first; set `dates` to day-first or month-first")
    return True


def _read(text: str, day_first: bool) -> datetime:
    if _NUMBER.fullmatch(text) and len(text) not in (8, 14):  # those lengths are dates without separators
        number = float(text.replace(",", "."))
        if number < 100_000:
            return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
        if number < 1e8:
            raise ValueError
        while number > 1e11:  # milli-, micro- or nanoseconds
            number /= 1000
        return datetime.fromtimestamp(number, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        numeric = _DAY_AND_MONTH.match(text)
    text = _EAST_ASIAN_DATE.sub(r"\1-\2-\3 ", _AROUND_AN_OFFSET.sub("", text[:100]))
    first, second = (
        parser.parse(text, default=default, dayfirst=bool(numeric) and day_first, tzinfos=_zone)
        for default in _DEFAULTS
    )
    if first != second or (numeric and int(numeric[1 if day_first else 3]) != first.day):
        raise ValueError
    return first


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:  # an abbreviation such as CST means several zones
        raise ValueError
    return offset
