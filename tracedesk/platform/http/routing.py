"""Declaring routes. A route is a function whose parameters are filled by name:

`db`, `actor`, `request`, `settings`, `admission`, the path's own, `query`, `filters` and `body` (each parsed as its
annotation), and `read_body` for a body that is not JSON. It runs in one transaction, which commits before
the reply starts.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints
from urllib.parse import unquote

import msgspec
from litestar import Litestar, Response
from litestar.config.compression import CompressionConfig
from litestar.handlers import HTTPRouteHandler
from litestar.middleware import DefineMiddleware
from litestar.middleware.compression import CompressionMiddleware
from litestar.routes import HTTPRoute

from tracedesk.platform import jsontext
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import NotFound, StartupError
from tracedesk.platform.http.admission import Admission, Gate
from tracedesk.platform.http.bodies import MAX_JSON_BODY, BodyReader
from tracedesk.platform.http.parsing import HttpRequest, convert, parse_json_body, parse_query
from tracedesk.platform.http.replies import Reply, respond_json
from tracedesk.platform.schemas import Id, Input

# The last parameter of a path, if it may hold slashes. Fixed segments may follow it.
Rest = Annotated[str, "the rest of the path"]
Function = TypeVar("Function", bound=Callable[..., Awaitable[Any]])

_COMPRESSING = DefineMiddleware(
    CompressionMiddleware, config=CompressionConfig("gzip", gzip_compress_level=3, exclude="/media/|/export$")
)


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    function: Callable[..., Awaitable[Any]]
    needs: tuple[Permission, ...]
    feature: Feature | None
    status: int
    max_body: int
    tag: str
    is_page: bool
    records: tuple[Enum, ...]
    unrecorded: str

    @property
    def is_patient(self) -> bool:
        """Deleting or changing one thing can reach every row that belongs to it."""
        return self.method in ("DELETE", "PATCH", "PUT")

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def path_parameters(self) -> dict[str, Any]:
        """Those that the function leaves to the guard, `{project}` and `{org}`, are ids."""
        return {name: self.types.get(name, Id) for name in re.findall(r"{(\w+)}", self.path)}

    @cached_property
    def query_parts(self) -> dict[str, type[msgspec.Struct]]:
        return {name: self.types[name] for name in ("query", "filters") if name in self.types}

    @cached_property
    def _path_type(self) -> type[msgspec.Struct]:
        return msgspec.defstruct("Path", list(self.path_parameters.items()))

    @cached_property
    def _wanted(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)

    @cached_property
    def _after_the_rest(self) -> str:
        return self.path.rpartition("}")[2] if Rest in self.path_parameters.values() else ""

    def handler(self) -> HTTPRouteHandler:
        async def handle(request: HttpRequest) -> Response[Any]:
            return await self._serve(request)

        path = self.path.removesuffix(self._after_the_rest)
        return HTTPRouteHandler(
            re.sub(
                r"{(\w+)}", lambda name: f"{{{name[1]}:{'path' if self.types.get(name[1]) is Rest else 'str'}}}", path
            ),
            http_method=self.method,  # type: ignore[arg-type]
            status_code=200,
            request_max_body_size=None,
            opt={"endpoint": self},
            middleware=[_COMPRESSING] if self.is_page else None,  # the API's replies can hold secrets
        )(handle)

    async def _serve(self, request: HttpRequest) -> Response[Any]:
        actor: Actor = request.scope["user"]
        state = request.app.state
        given = {"actor": actor, "request": request, "settings": state.settings}

        async def work(db: Db) -> Any:
            given["db"] = db
            return await self.function(**{name: given[name] for name in self._wanted})

        # Strangers' unfinished bodies must not use up the share of a health check from the same address.
        tenant = actor.project_id or actor.org_id or actor.id or f"{actor.ip} {self.method}"
        is_free = self.method == "GET" and not self._wanted
        with Admission(Gate() if is_free else state.gate, tenant) as admission:
            given |= await self._inputs(request, admission)
            result = await state.database.run(work, actor.org_id, actor.project_id, patient=self.is_patient)
        if isinstance(result, Response):
            return result
        return respond_json(result if isinstance(result, Reply) else Reply(result, self.status))

    async def _inputs(self, request: HttpRequest, admission: Admission) -> dict[str, Any]:
        inputs: dict[str, Any] = {
            name: value.lower() if self.path_parameters[name] is Id else jsontext.storable(value)
            for name, value in request.path_params.items()
        }
        for name in [name for name in inputs if self.path_parameters[name] is Rest]:
            # As it was sent: the router would tidy away doubled and final slashes.
            before = self.path.removesuffix(self._after_the_rest).count("/")
            rest = request.scope["raw_path"].partition(b"?")[0].split(b"/", before)[-1]
            if not rest.endswith(self._after_the_rest.encode()):
                raise NotFound(f"there is nothing at {request.scope['path'][:200]}")
            inputs[name] = jsontext.storable(unquote(rest.removesuffix(self._after_the_rest.encode())))
        convert(inputs, self._path_type, "path segment")
        parts = parse_query(request.scope["query_string"], *self.query_parts.values(), forgiving=self.is_page)
        inputs.update(zip(self.query_parts, parts, strict=True))
        read_body = BodyReader(request, admission, self.max_body)
        if self.method != "GET" and "read_body" not in self.types:
            inputs["body"] = parse_json_body(await read_body(), self.types.get("body", Input))
        return inputs | {"read_body": read_body, "admission": admission}


class Routes:
    """The routes of one controller module."""

    def __init__(self, tag: str, prefix: str = "/api/v1", *, pages: bool = False) -> None:
        self.endpoints: list[Endpoint] = []
        self._tag, self._prefix, self._pages = tag, prefix, pages

    def __call__(
        self,
        method_and_path: str,
        permission: Permission,
        *more_permissions: Permission,
        feature: Feature | None = None,
        status: int = 200,
        max_body: int = MAX_JSON_BODY,
        records: Enum | tuple[Enum, ...] = (),
        unrecorded: str = "",
    ) -> Callable[[Function], Function]:
        """A route that changes something names the audit actions that it `records`, or says why it is `unrecorded`."""
        actions = records if isinstance(records, tuple) else (records,)
        method, path = method_and_path.split()
        path = (self._prefix + path).rstrip("/") or "/"
        needs = (permission, *more_permissions)

        def register(function: Function) -> Function:
            self.endpoints.append(
                Endpoint(
                    method,
                    path,
                    function,
                    needs,
                    feature,
                    status,
                    max_body,
                    self._tag,
                    self._pages,
                    actions,
                    unrecorded,
                )
            )
            return function

        return register


def endpoints_of(all_routes: Iterable[Routes]) -> list[Endpoint]:
    return [endpoint for routes in all_routes for endpoint in routes.endpoints]


def refuse_undeclared_routes(app: Litestar) -> None:
    """A handler registered around `Routes` would name no permission."""
    for route in app.routes:
        handlers = route.route_handlers if isinstance(route, HTTPRoute) else [route.route_handler]
        for handler in handlers:
            if "endpoint" not in handler.opt and getattr(handler, "http_methods", None) != {"OPTIONS"}:
                raise StartupError(f"the route {route.path} names no permission")


def public_address(request: HttpRequest) -> str:
    """This server's address as its users know it, with no final slash."""
    configured: str = request.app.state.settings.url
    return configured.rstrip("/") or request_origin(request)


def request_origin(request: HttpRequest) -> str:
    return f"{request.scope['scheme']}://{request.headers.get('host', '')}"
