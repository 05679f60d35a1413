"""Ingest of traces in shapes other than the usual one, from four exporters at once."""

import gzip
import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from infra.benchmark.figures import Figures
from infra.benchmark.workload import Workload, as_json, export_of
from tests.support.callers import Team
from tests.support.captures import CAPTURES

EXPORTERS = 4
_DIALECTS = ("otel-genai", "openllmetry", "langfuse", "mlflow", "litellm")
_PROTOBUF = {"Content-Type": "application/x-protobuf"}


def measure(team: Team) -> dict[str, Figures]:
    columns: dict[str, Figures] = {"Spans a second": {}, "MB a second": {}}
    for name, exports, senders in _shapes(Workload(seed=2)):
        headers, bodies = _PROTOBUF, [export.SerializeToString() for export in exports]
        if name == "JSON":
            headers, bodies = {"Content-Type": "application/json"}, list(map(as_json, exports))
        size = sum(map(len, bodies))
        if name == "gzip":
            headers, bodies = _PROTOBUF | {"Content-Encoding": "gzip"}, [gzip.compress(body, 1) for body in bodies]
        seconds = send_all(team, bodies, headers, senders)
        columns["Spans a second"][name] = sum(len(_spans_in(export)) for export in exports) / seconds
        columns["MB a second"][name] = size / 1e6 / seconds
    return columns


def send_all(team: Team, bodies: Iterable[bytes], headers: dict[str, str] = _PROTOBUF, senders: int = 1) -> float:
    """Returns the seconds that it took."""
    http, began = team.key.http, time.perf_counter()
    with ThreadPoolExecutor(senders) as threads:
        for reply in threads.map(lambda body: http.post("/v1/traces", content=body, headers=headers), bodies):
            reply.raise_for_status()
    return time.perf_counter() - began


def in_exports_of(size: int, spans: list[Span]) -> list[ExportTraceServiceRequest]:
    return [export_of(spans[start : start + size]) for start in range(0, len(spans), size)]


def _shapes(workload: Workload) -> Iterator[tuple[str, list[ExportTraceServiceRequest], int]]:
    def traces(count: int, **shape: int) -> list[Span]:
        return [span for _ in range(count) for span in workload.trace(**shape)]

    for name in ("Protobuf, 500 spans a request", "gzip", "JSON"):
        yield name, in_exports_of(500, traces(2000)), EXPORTERS
    yield "512 spans a request, which splits traces", in_exports_of(512, traces(2000)), EXPORTERS
    yield "One span a request", in_exports_of(1, sorted(traces(300), key=lambda span: span.span_id)), EXPORTERS
    yield "Prompts of 1 MB", in_exports_of(5, traces(12, history=10**6)), EXPORTERS
    yield "Traces of 5,000 spans, each in one request", in_exports_of(5000, traces(4, more_tools=4995)), EXPORTERS
    yield "A trace of 5,000 spans, 50 a request", in_exports_of(50, traces(1, more_tools=4995)), 1
    for capture in CAPTURES:
        if (dialect := capture["file"].removesuffix(".pb")) in _DIALECTS:
            yield f"A capture of {dialect}, repeated", [_repeated(capture["body"]) for _ in range(8)], EXPORTERS


def _spans_in(export: ExportTraceServiceRequest) -> list[Span]:
    return [span for group in export.resource_spans for scoped in group.scope_spans for span in scoped.spans]


def _repeated(captured: bytes) -> ExportTraceServiceRequest:
    """Under new trace ids, until there are 500 spans."""
    export = ExportTraceServiceRequest()
    while len(_spans_in(export)) < 500:
        copy, prefix = ExportTraceServiceRequest.FromString(captured), os.urandom(8)
        for span in _spans_in(copy):
            span.trace_id = prefix + span.trace_id[8:]
        export.MergeFrom(copy)
    return export
