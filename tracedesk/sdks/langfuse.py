"""The Langfuse SDK, versions 3 to 5: traces, `auth_check`, scores and media. Fields that are not known are ignored."""

import hashlib
import re
from typing import Annotated, Any

from litestar import Response
from msgspec import Struct

from tracedesk.audit.actions import NEW_DATA, Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Forbidden, Invalid
from tracedesk.platform.http.admission import Admission
from tracedesk.platform.http.bodies import BodyReader
from tracedesk.platform.http.parsing import HttpRequest, convert
from tracedesk.platform.http.replies import respond
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.schemas import Done, Id, matching
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings
from tracedesk.scores.schemas import AT_MOST_SCORES, MAX_SCORES_PER_CALL, NewScore
from tracedesk.scores.writing import post_scores
from tracedesk.tenants.organising import current_organisation, current_project
from tracedesk.traces import media
from tracedesk.traces.controllers import MAX_OTLP_BODY, export_traces

UPLOAD_SECONDS = 3600

route = Routes("Langfuse SDK", "/api/public")

_UPLOAD = Seal("upload")
_FIELDS = {
    "name": "name", "comment": "comment", "timestamp": "timestamp",
    "traceId": "trace_id", "observationId": "observation_id", "sessionId": "session_id",
}  # fmt: skip

Record = dict[str, Any]


class IngestionEvent(Struct):
    id: str
    type: str
    body: Record


class IngestionBatch(Struct):
    batch: list[IngestionEvent]


class MediaOffer(Struct, rename={"sha256": "sha256Hash", "trace_id": "traceId"}):
    sha256: Annotated[str, matching("[A-Za-z0-9+/]{43}=", "a SHA-256 hash in base64")]
    trace_id: Id | None = None


@route("POST /otel/v1/traces", Permission.SEND_TRACES, max_body=MAX_OTLP_BODY, unrecorded=NEW_DATA)
async def langfuse_export(
    db: Db, actor: Actor, request: HttpRequest, read_body: BodyReader, admission: Admission
) -> Response[Any]:
    """The same as `/v1/traces`."""
    return await export_traces(db, actor, request, read_body, admission)


@route("GET /projects", Permission.SEND_TRACES)
async def langfuse_auth_check(db: Db) -> Record:
    """The key's project."""
    project, org = await current_project(db), await current_organisation(db)
    owner = {"id": org.id, "name": org.name}
    return {"data": [{"id": project.id, "name": project.name, "organization": owner, "metadata": {}}]}


@route("POST /scores", Permission.WRITE_SCORES, records=Action.SCORE_REPLACED)
async def langfuse_scores(db: Db, actor: Actor, body: Annotated[Record | list[Record], AT_MOST_SCORES]) -> Record:
    """One score, or an array in which each stands or falls alone."""
    if isinstance(body, dict):
        return {"id": (await post_scores(db, actor, [_score(body)]))[0]}
    errors = [{"message": fault} for fault in await _post_each(db, actor, body) if fault]
    if not errors:  # the SDK logs any reply that has counts as a failure
        return {"message": "Accepted"}
    return {"accepted": len(body) - len(errors), "rejected": len(errors), "errors": errors}


@route("POST /ingestion", Permission.WRITE_SCORES, status=207, records=Action.SCORE_REPLACED)
async def langfuse_ingestion(db: Db, actor: Actor, body: IngestionBatch) -> Record:
    """Scores, as versions 3 and 4 send them."""
    scores = [event for event in body.batch if event.type == "score-create"]
    if len(scores) > MAX_SCORES_PER_CALL:
        raise Invalid(AT_MOST_SCORES.message)
    posted = await _post_each(db, actor, [{"id": event.id} | event.body for event in scores])
    faults = dict(zip((event.id for event in scores), posted, strict=True))
    unsupported = "only scores are taken here; traces need version 3 or later of the SDK"
    outcomes = [(event.id, faults.get(event.id, unsupported)) for event in body.batch]
    return {
        "successes": [{"id": id, "status": 201} for id, fault in outcomes if not fault],
        "errors": [{"id": id, "status": 400, "message": fault} for id, fault in outcomes if fault],
    }


@route("POST /media", Permission.SEND_TRACES, status=201, unrecorded=NEW_DATA)
async def langfuse_offer_media(db: Db, request: HttpRequest, settings: Settings, body: MediaOffer) -> Record:
    """Where to upload a file, unless the project has it already."""
    media_id = body.sha256[:22].replace("+", "-").replace("/", "_")
    if body.trace_id:
        await media.keep(db, {body.trace_id: {media_id: None}})
    if await media.is_stored(db, media_id):
        return {"mediaId": media_id, "uploadUrl": None}
    ticket = _UPLOAD.close(settings, f"{db.org_id} {db.project_id} {media_id}".encode())
    return {"mediaId": media_id, "uploadUrl": f"{public_address(request)}/api/public/uploads/{ticket}"}


@route("PUT /uploads/{ticket}", Permission.PUBLIC, max_body=media.MAX_UPLOAD, unrecorded=NEW_DATA)
async def langfuse_upload(db: Db, settings: Settings, ticket: str, read_body: BodyReader) -> Done:
    """The SDK sends no key here. The ticket lets in one file, by its hash, for an hour."""
    try:
        org_id, project_id, media_id = _UPLOAD.open(settings, ticket, UPLOAD_SECONDS).decode().split()
    except ValueError:
        raise Forbidden("this upload address is not valid, or has expired") from None
    data = await read_body()
    if media.id_of(data) != media_id:
        raise Invalid("these bytes do not have the hash that was announced")
    await db.enter(org_id, project_id)
    await media.store(db, {media_id: data})
    return Done(ok=True)


@route("PATCH /media/{media_id}", Permission.SEND_TRACES, status=204, unrecorded=NEW_DATA)
async def langfuse_report_upload(media_id: str, body: Record) -> Response[Any]:  # noqa: ARG001
    """The SDK's report of how an upload went, which the server knows already."""
    return respond(b"", "text/plain", 204)


async def _post_each(db: Db, actor: Actor, sent: list[Record]) -> list[str | None]:
    """Why each was refused, if it was. The SDK batches unrelated scores, so one must not take the rest with it."""
    try:
        await post_scores(db, actor, list(map(_score, sent)))
    except (Invalid, Conflict) as refusal:
        await db.close()
        if len(sent) == 1:
            return [refusal.message]
        half = len(sent) // 2
        return await _post_each(db, actor, sent[:half]) + await _post_each(db, actor, sent[half:])
    await db.commit()
    return [None] * len(sent)


def _score(sent: Record) -> NewScore:
    fields = {ours: sent[theirs] for theirs, ours in _FIELDS.items() if sent.get(theirs) is not None}
    fields["string_value" if isinstance(sent.get("value"), str) else "value"] = sent.get("value")
    if data_type := sent.get("dataType"):
        fields["data_type"] = str(data_type).lower().replace("correction", "text")
    if (metadata := sent.get("metadata")) is not None:
        fields["metadata"] = metadata if isinstance(metadata, dict) else {"value": metadata}
    if id := str(sent.get("id") or ""):  # any text there, and 32 hex characters here
        fields["id"] = id if re.fullmatch("[0-9a-f]{32}", id) else hashlib.sha256(id.encode()).hexdigest()[:32]
    if "trace_id" in fields:
        fields.pop("session_id", None)
    score: NewScore = convert(fields, NewScore, "field")
    return score
