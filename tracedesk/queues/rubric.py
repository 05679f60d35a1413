"""The scores that a queue asks for. `tone` follows that config's latest version, and `tone@2` is pinned."""

import re

from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.queues.finding import QueueRow
from tracedesk.scores import configs
from tracedesk.scores.configs import Reference
from tracedesk.scores.schemas import HUMAN_REVIEW, Config

_ENTRY = re.compile("([^@]+)(?:@([1-9][0-9]{0,8}))?")


def read_entry(entry: str) -> Reference:
    parts = _ENTRY.fullmatch(entry)
    if parts is None:
        raise Invalid(f"`{entry}` must be a score config's name, or a name and a version such as tone@2")
    return parts[1], int(parts[2]) if parts[2] else None


def pins(queue: QueueRow) -> dict[str, int | None]:
    """Each name that is asked, in order, with the version to which it is pinned."""
    return {HUMAN_REVIEW: None} if queue.form == "pass_fail" else dict(map(read_entry, queue.score_configs))


async def configs_of(db: Db, entries: list[str]) -> dict[str, Config]:
    """By name. A config that is deleted is missing, unless it is pinned."""
    return {name: config for (name, _), config in (await configs.configs_at(db, map(read_entry, entries))).items()}


async def pinned(db: Db, entries: list[str]) -> list[str]:
    """With each bare name pinned to its latest version."""
    entries = await _by_name(db, entries)
    latest = await configs_of(db, entries)
    return [f"{entry}@{latest[entry].version}" if entry in latest else entry for entry in entries]


async def checked(db: Db, queue: QueueRow, kept: list[str]) -> list[str]:
    """The queue's entries, by name. Those in `kept` may stay although their config has been deleted."""
    if queue.form == "pass_fail":
        if queue.score_configs:
            raise Invalid("a queue with the pass_fail form takes no `score_configs`")
        return []
    if not queue.score_configs:
        raise Invalid("`score_configs` is required: the name of at least one score config, unless `form` is pass_fail")
    entries = await _by_name(db, queue.score_configs)
    names = [read_entry(entry)[0] for entry in entries]
    if len(set(names)) < len(names):
        raise Invalid("`score_configs` must not name a config twice")
    found = await configs_of(db, entries)
    usable = {name for name, config in found.items() if not config.deleted}
    if missing := [
        entry for entry, name in zip(entries, names, strict=True) if name not in usable and entry not in kept
    ]:
        raise Invalid(f"there is no score config {', '.join(missing)}; declare it first", missing=missing)
    scope = "thread" if queue.target_type == "thread" else "single_turn"
    for config in found.values():
        if config.scope != scope:
            message = f"{config.name} has the scope {config.scope}, and a queue of {queue.target_type}s needs {scope}"
            raise Invalid(message, code="WRONG_SCOPE")
    return entries


async def _by_name(db: Db, entries: list[str]) -> list[str]:
    return [await configs.name_of(db, name) + (f"@{pin}" if pin else "") for name, pin in map(read_entry, entries)]
