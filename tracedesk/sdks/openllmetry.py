"""OpenLLMetry. It uploads a prompt's inline images apart, and drops the whole prompt if it cannot."""

import base64
import secrets
from typing import Annotated, Any

from litestar import Response
from msgspec import Struct
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse

from tracedesk.audit.actions import NEW_DATA
from tracedesk.platform.access import Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.bodies import BodyReader
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import Routes, public_address
from tracedesk.platform.schemas import Done, matching
from tracedesk.traces import media
from tracedesk.traces.controllers import MAX_OTLP_BODY
from tracedesk.traces.otlp import replies

route = Routes("OpenLLMetry", prefix="")

# No hash of a file starts so, which keeps an upload from taking the place of another file.
AddressId = Annotated[str, matching(media.SLOT + "[A-Za-z0-9_-]{16}", "an address that this server gave out")]


class ImageName(Struct):
    image_name: str = ""


class ImageData(Struct):
    image_data: str


@route("POST /v2/traces/{trace}/spans/{span}/images", Permission.SEND_TRACES, unrecorded=NEW_DATA)
async def openllmetry_offer_image(request: HttpRequest, trace: str, span: str, body: ImageName) -> dict[str, str]:  # noqa: ARG001
    """An address to upload an image to. The span then refers to the image by it."""
    return {"url": f"{public_address(request)}{media.MEDIA_PATH}{media.SLOT}{secrets.token_urlsafe(12)}"}


@route("POST /api/v1/media/{media_id}", Permission.SEND_TRACES, max_body=media.MAX_UPLOAD * 4 // 3, unrecorded=NEW_DATA)
async def openllmetry_upload_image(db: Db, media_id: AddressId, body: ImageData) -> Done:
    """The image, in base64."""
    try:
        data = base64.b64decode(body.image_data + "==")
    except ValueError:
        raise Invalid("`image_data` must be base64") from None
    await media.store_under(db, media_id, data)
    return Done(ok=True)


@route("POST /v1/metrics", Permission.SEND_TRACES, max_body=MAX_OTLP_BODY, unrecorded="it stores nothing")
async def discard_metrics(request: HttpRequest, read_body: BodyReader) -> Response[Any]:
    """OpenLLMetry sends metrics unasked. They are discarded, with a warning, since a 404 would fill its log."""
    await read_body()
    reply = ExportMetricsServiceResponse()
    reply.partial_success.error_message = "Tracedesk stores no metrics"
    return replies.answer(request, reply)
