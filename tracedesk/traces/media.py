"""Images and other files in traces. Each is stored once per project, and content refers to it by its path."""

import base64
import binascii
import hashlib
import re
from typing import Any

import msgspec
from litestar import Response

from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound
from tracedesk.platform.http.admission import MIB
from tracedesk.platform.http.replies import respond
from tracedesk.traces.steps import Content, Step

MEDIA_PATH = "/api/v1/media/"
MEDIA_ID = "[A-Za-z0-9_-]{22}"
MAX_UPLOAD = 32 * MIB
SLOT = "slot--"  # begins an address that is given out before the file's bytes are known
SHORTEST_IMAGE = 40  # characters of base64
LONGEST_QUOTED_IMAGE = 4096  # up to this, one in the midst of prose or code is part of what was said

# Each file that some content refers to, with its bytes unless they were uploaded apart.
Found = dict[str, bytes | None]

_MARKS = (b"data:image/", b"@@@langfuseMedia:", MEDIA_PATH.encode())
_INLINE = re.compile(rb"data:image/[\w.+-]{1,40};base64,([A-Za-z0-9+/]++={0,2})(?=[\"')\s]|\\[\"'])")
_UPLOADED = re.compile(
    rf"@@@langfuseMedia:type=[^|\"]{{1,100}}\|id=({MEDIA_ID})\|source=\w{{1,40}}@@@"
    rf'|(?<=")(?:https?://[^/"\s]{{1,260}}(?={MEDIA_PATH}{SLOT}))?{MEDIA_PATH}({MEDIA_ID})(?=\\*+")'.encode()
)
_BEFORE_A_VALUE = re.compile(rb"""(?:["']:|[\[,]) ?\\*["']\Z""")  # also of JSON or a repr inside a string
# A file's type is read from its bytes, never from what its sender says. None of these can hold a script.
_PICTURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.S),
    "image/avif": re.compile(rb"....ftypavif", re.S),
}
_REFER = """
INSERT INTO trace_media (project_id, trace_id, media_id)
SELECT %(project)s, * FROM unnest(%(traces)s::uuid[], %(ids)s::text[]) ORDER BY 2, 3 ON CONFLICT DO NOTHING
"""
_KEEP = """
INSERT INTO media (project_id, id, data)
SELECT %(project)s, * FROM unnest(%(ids)s::text[], %(files)b::bytea[]) ORDER BY 2 ON CONFLICT DO NOTHING
"""
_READ = """
SELECT data FROM media WHERE project_id = %(project)s
AND id = (SELECT coalesce(same_as, id) FROM media WHERE project_id = %(project)s AND id = %(id)s)
"""
_DROP_UNUSED = """
DELETE FROM media m WHERE project_id = %(project)s AND id = ANY(%(ids)s)
AND NOT EXISTS (SELECT FROM trace_media WHERE project_id = %(project)s AND media_id = m.id)
AND NOT EXISTS (SELECT FROM media WHERE project_id = %(project)s AND same_as = m.id)
RETURNING same_as
"""


def id_of(data: bytes) -> str:
    """The same as the Langfuse SDK works out for itself."""
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:22]


def lift_out(step: Step) -> Found:
    """Replace every inline image and every upload's token with the file's path.

    It works on the content's JSON text, and so also reaches the copies inside a raw request kept as metadata.
    """
    text = msgspec.json.encode(step.content)
    if not any(mark in text for mark in _MARKS):
        return {}
    found: Found = {}
    paths: dict[bytes, bytes] = {}

    def inline(match: re.Match[bytes]) -> bytes:
        is_value = _BEFORE_A_VALUE.search(match.string, max(match.start() - 20, 0), match.start())
        if len(match[1]) < (SHORTEST_IMAGE if is_value else LONGEST_QUOTED_IMAGE):
            return match[0]
        if match[1] not in paths:
            try:
                data = base64.b64decode(match[1] + b"==")
            except binascii.Error:
                return match[0]
            found[media_id := id_of(data)] = data
            paths[match[1]] = f"{MEDIA_PATH}{media_id}".encode()
        return paths[match[1]]

    def uploaded(match: re.Match[bytes]) -> bytes:
        found.setdefault((match[1] or match[2]).decode(), None)
        return MEDIA_PATH.encode() + (match[1] or match[2])

    text = _UPLOADED.sub(uploaded, _INLINE.sub(inline, text))
    if paths:  # Anthropic's request has the same bytes again, with no `data:` before them
        text = re.sub(rb'(?<=")[A-Za-z0-9+/]{40,}+={0,2}', lambda match: paths.get(match[0], match[0]), text)
    step.content = msgspec.json.decode(text, type=Content)
    return found


async def keep(db: Db, by_trace: dict[str, Found]) -> None:
    if not by_trace:
        return
    await db.take_turns(f"media of {db.project_id}", shared=True)
    references = [(trace_id, media_id) for trace_id, found in by_trace.items() for media_id in found]
    await db.execute(_REFER, traces=[pair[0] for pair in references], ids=[pair[1] for pair in references])
    await store(db, {id: data for found in by_trace.values() for id, data in found.items() if data is not None})


async def store(db: Db, files: dict[str, bytes]) -> None:
    if files:
        await db.execute(_KEEP, ids=list(files), files=list(files.values()))


async def store_under(db: Db, address_id: str, data: bytes) -> None:
    """For an uploader that wants the address before it sends the bytes."""
    await db.take_turns(f"media of {db.project_id}", shared=True)
    await store(db, {(media_id := id_of(data)): data})
    sql = "INSERT INTO media (project_id, id, same_as) VALUES (%(project)s, %(id)s, %(same_as)s) ON CONFLICT DO NOTHING"
    await db.execute(sql, id=address_id, same_as=media_id)


async def is_stored(db: Db, media_id: str) -> bool:
    return bool(await db.value("SELECT true FROM media WHERE project_id = %(project)s AND id = %(id)s", id=media_id))


async def serve(db: Db, media_id: str, *, only_of: list[str] | None = None) -> Response[Any]:
    """`only_of` are the traces that the caller may read, if not all."""
    sql = """
    SELECT true FROM trace_media
    WHERE project_id = %(project)s AND trace_id = ANY(%(traces)s::uuid[]) AND media_id = %(id)s
    """
    is_theirs = only_of is None or await db.value(sql, traces=only_of, id=media_id)
    data = await db.value(_READ, id=media_id) if is_theirs else None
    if data is None:
        raise NotFound(f"there is no file {media_id[:40]}")
    media_type = next((name for name, start in _PICTURES.items() if start.match(data)), None)
    headers = {
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Content-Disposition": "inline" if media_type else "attachment",
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    return respond(data, media_type or "application/octet-stream", headers=headers)


async def forget_traces(db: Db, trace_ids: list[str]) -> None:
    """A file goes with the last trace that refers to it."""
    sql = (
        "DELETE FROM trace_media WHERE project_id = %(project)s AND trace_id = ANY(%(ids)s::uuid[]) RETURNING media_id"
    )
    unreferenced = await db.column(sql, ids=trace_ids)
    if unreferenced:
        await db.take_turns(f"media of {db.project_id}")
    while unreferenced:
        unreferenced = [id for id in await db.column(_DROP_UNUSED, ids=unreferenced) if id]
