"""Work that every server process does beside its requests."""

import asyncio
from collections.abc import Awaitable, Callable

from tracedesk.platform.logs import kind_of, log

POLL_SECONDS = 0.5


async def forever(what: str, step: Callable[[], Awaitable[object]]) -> None:
    """Runs `step` again at once while it finds work, and after a pause otherwise."""
    failing = False
    while True:
        try:
            found_work, failing = await step(), False
        except Exception as error:  # the database may be away for a while; this task must outlive that
            if not failing:
                log.warning("%s is waiting: %s", what, kind_of(error))
            found_work, failing = False, True
        await asyncio.sleep(0 if found_work else POLL_SECONDS)
