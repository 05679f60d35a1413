"""OTLP answers in the content type of the request, and its errors are `google.rpc.Status` messages."""

from typing import Any

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2
from litestar import Response
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tracedesk.platform.errors import Refusal
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.replies import respond

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    413: code_pb2.RESOURCE_EXHAUSTED,
    429: code_pb2.RESOURCE_EXHAUSTED,
    500: code_pb2.INTERNAL,
    503: code_pb2.UNAVAILABLE,
}


def media_type(request: HttpRequest) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def accept(request: HttpRequest, rejected: int, reason: str) -> Response[Any]:
    reply = ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.rejected_spans = rejected
        reply.partial_success.error_message = reason
    return answer(request, reply)


def refuse(request: HttpRequest, refusal: Refusal) -> Response[Any]:
    status = status_pb2.Status(code=_CODES.get(refusal.status, code_pb2.INVALID_ARGUMENT), message=refusal.message)
    return answer(request, status, refusal.status, refusal.headers)


def answer(
    request: HttpRequest, message: Message, status: int = 200, headers: dict[str, str] | None = None
) -> Response[Any]:
    if media_type(request) == PROTOBUF:
        return respond(message.SerializeToString(), PROTOBUF, status, headers=headers)
    return respond(MessageToJson(message, indent=None), JSON, status, headers=headers)
