"""The OpenAPI document, derived from the routes' own declarations."""

import inspect
from collections import Counter, defaultdict
from importlib.metadata import version
from types import UnionType
from typing import Any, Union, get_args, get_origin

import msgspec
from litestar import Response

from tracedesk.platform.access import Permission
from tracedesk.platform.http.replies import NESTS_ITS_ERRORS, SPEAKS_OTLP, Reply
from tracedesk.platform.http.routing import Endpoint
from tracedesk.platform.schemas import Output

_BYTES = {"schema": {"type": "string", "format": "binary"}}


class Error(Output):
    """Some errors add fields, such as `missing` or `required_plan`."""

    error: str
    code: str


class ErrorDetails(Output):
    message: str
    code: str


class NestedError(Output):
    error: ErrorDetails


class OtlpStatus(Output):
    """A `google.rpc.Status`. It is protobuf if the request was."""

    code: int
    message: str


class _Schemas:
    """Hands out empty schemas and fills them all at once, so that they share one set of components."""

    def __init__(self) -> None:
        self._promised: list[tuple[Any, dict[str, Any]]] = []

    def of(self, type: Any) -> dict[str, Any]:
        self._promised.append((type, {}))
        return self._promised[-1][1]

    def as_json(self, type: Any) -> dict[str, Any]:
        return {"application/json": {"schema": self.of(type)}}

    def components(self) -> dict[str, Any]:
        types = [type for type, _ in self._promised]
        schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
        for (_, promise), schema in zip(self._promised, schemas, strict=True):
            promise.update(schema)
        return components


def document(endpoints: list[Endpoint]) -> dict[str, Any]:
    schemas = _Schemas()
    paths: dict[str, dict[str, Any]] = defaultdict(dict)
    uses = Counter(endpoint.function for endpoint in endpoints)
    for endpoint in endpoints:
        if not endpoint.is_page:
            paths[endpoint.path][endpoint.method.lower()] = operation = _operation(endpoint, schemas)
            if "{org}" in endpoint.path and uses[endpoint.function] > 1:
                operation["operationId"] += "_of_organisation"
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tracedesk", "version": version("tracedesk")},
        "paths": paths,
        "components": {
            "schemas": schemas.components(),
            "securitySchemes": {
                "key": {"type": "http", "scheme": "bearer"},
                "session": {"type": "apiKey", "in": "cookie", "name": "tracedesk_session"},
            },
        },
        "security": [{"key": []}, {"session": []}],
    }


def _operation(endpoint: Endpoint, schemas: _Schemas) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(endpoint.function) or "").partition("\n")
    error: Any = NestedError if endpoint.path.startswith(NESTS_ITS_ERRORS) else Error
    if speaks_otlp := endpoint.path in SPEAKS_OTLP:
        error = OtlpStatus
    operation: dict[str, Any] = {
        "operationId": endpoint.function.__name__,
        "tags": [endpoint.tag],
        "summary": summary,
        "description": description.strip(),
        "parameters": _parameters(endpoint, schemas),
        "responses": {
            **_successes(endpoint.status, endpoint.types["return"], schemas),
            "default": {"description": "A refusal", "content": schemas.as_json(error)},
        },
        "x-permissions": [
            {"name": need.name.lower(), "roles": need.roles, "scopes": need.scopes} for need in endpoint.needs
        ],
    }
    if "body" in endpoint.types:
        operation["requestBody"] = {"content": schemas.as_json(endpoint.types["body"])}
    elif speaks_otlp:
        operation["requestBody"] = {"content": schemas.as_json(dict[str, Any]) | {"application/x-protobuf": _BYTES}}
        operation["responses"]["default"]["content"]["application/x-protobuf"] = {}
    elif "read_body" in endpoint.types:
        operation["requestBody"] = {"content": {"application/octet-stream": _BYTES}}
    if Permission.PUBLIC in endpoint.needs:
        operation["security"] = []
    return operation


def _parameters(endpoint: Endpoint, schemas: _Schemas) -> list[dict[str, Any]]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": schemas.of(type)}
        for name, type in endpoint.path_parameters.items()
    ]
    for field in (field for part in endpoint.query_parts.values() for field in msgspec.structs.fields(part)):
        keyed = get_origin(field.type) is dict
        name = f"{field.encode_name}.<key>" if keyed else field.encode_name
        schema = schemas.of(str if keyed else field.type)
        parameters.append({"name": name, "in": "query", "required": field.required, "schema": schema})
    return parameters


def _successes(status: int, returned: Any, schemas: _Schemas) -> dict[str, Any]:
    """A `Reply` may be a 200 or a 201, and a `Response` in place of a body is a 204."""
    if get_origin(returned) is Response:
        return {str(status): {"description": "Success"}}
    is_wrapped = get_origin(returned) in (Reply, UnionType, Union)
    success = {"description": "Success", "content": schemas.as_json(get_args(returned)[0] if is_wrapped else returned)}
    if get_origin(returned) is Reply:
        return {"200": success, "201": success}
    return {str(status): success} | ({"204": {"description": "Nothing to give"}} if is_wrapped else {})
