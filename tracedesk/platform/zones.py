from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tracedesk.platform.errors import Invalid


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Invalid(f"there is no time zone {name}; name one such as Europe/Oslo") from None
