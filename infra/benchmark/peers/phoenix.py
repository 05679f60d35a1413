import secrets
from typing import Any

from infra.benchmark.peers.product import LAUNCHERS, Product


class Phoenix(Product):
    name, span_table, score_table, has_queues, health = "Phoenix", "spans", "trace_annotations", False, "/healthz"
    packages = (
        "arize-phoenix[pg]==20.26.1",
        *(f"opentelemetry-{part}==1.45.0" for part in ("sdk", "proto", "exporter-otlp")),
        *("uvloop", "httptools"),
    )

    def command(self) -> list[Any]:
        return ["python", LAUNCHERS / "phoenix_without_grpc.py", "serve"]

    def settings(self) -> dict[str, str]:
        own = {
            "HOST": "127.0.0.1",
            "PORT": str(self.port),
            "SQL_DATABASE_URL": self.database_url,
            "LOGGING_LEVEL": "warning",
            "DISABLE_AGENT_ASSISTANT": "true",
            "ALLOWED_SANDBOX_PROVIDERS": "NONE",
        } | dict.fromkeys(("TELEMETRY_ENABLED", "ALLOW_EXTERNAL_RESOURCES", "ENABLE_MCP_SERVER"), "false")
        return {f"PHOENIX_{name}": value for name, value in own.items()} | {"FASTMCP_CHECK_FOR_UPDATES": "off"}

    async def newest_traces(self) -> list[Any]:
        return (await self.call("GET", "/v1/projects/benchmark/traces?limit=50"))["data"]

    async def spans_of(self, trace: str) -> list[Any]:
        return (await self.call("GET", f"/v1/projects/benchmark/spans?trace_id={trace}"))["data"]

    async def score(self, trace: str, who: int) -> None:
        given = {"trace_id": trace, "name": "stars", "annotator_kind": "HUMAN", "result": {"score": who % 5 + 1}}
        given["identifier"] = secrets.token_hex(8)  # or it would replace the last one
        await self.call("POST", "/v1/trace_annotations?sync=true", {"data": [given]})
