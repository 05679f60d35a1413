import secrets
from typing import Any

from infra.benchmark.peers.product import Product

_ADMIN_TOKEN = secrets.token_hex(24)
_ANSWERS = [{"name": "stars", "value": 4}, {"name": "outcome", "string_value": "solved"}]


class Tracedesk(Product):
    name, span_table, score_table = "Tracedesk", "observations", "scores"

    def command(self) -> list[Any]:
        return ["tracedesk", "serve", "--port", self.port]

    def settings(self) -> dict[str, str]:
        return {"TRACEDESK_DATABASE_URL": self.database_url, "TRACEDESK_ADMIN_TOKEN": _ADMIN_TOKEN}

    async def set_up(self) -> None:
        wanted = {"name": "Benchmark", "plan": "team", "owner_email": "owner@example.com"}
        org = await self.call("POST", "/api/v1/admin/orgs", wanted, {"Authorization": f"Bearer {_ADMIN_TOKEN}"})
        joining = {"token": org["invite_url"].partition("#token=")[2], "password": secrets.token_hex(12)}
        async with self.http.post(f"{self.url}/api/v1/auth/accept", json=joining, raise_for_status=True) as reply:
            owner = {"Origin": self.url, "Cookie": reply.headers["Set-Cookie"].partition(";")[0]}
        project = await self.call("POST", f"/api/v1/orgs/{org['id']}/projects", {"name": "Benchmark"}, owner)
        wanted_key = {"name": "benchmark", "scopes": ["read", "write", "ingest"]}
        key = await self.call("POST", f"/api/v1/projects/{project['id']}/keys", wanted_key, owner)
        self.headers = {"Authorization": f"Bearer {key['secret_key']}"}
        await self.call("PUT", "/api/v1/score-configs/stars", {"data_type": "numeric", "min": 1, "max": 5})
        choice = {"data_type": "categorical", "categories": ["solved", "unsolved"]}
        await self.call("PUT", "/api/v1/score-configs/outcome", choice)

    async def newest_traces(self) -> list[Any]:
        return (await self.call("GET", "/api/v1/traces?limit=50"))["traces"]

    async def spans_of(self, trace: str) -> list[Any]:
        return (await self.call("GET", f"/api/v1/traces/{trace}?expand=io"))["observations"]

    async def score(self, trace: str, who: int) -> None:
        await self.call("POST", "/api/v1/scores", {"trace_id": trace, "name": "stars", "value": who % 5 + 1})

    async def new_queue(self, name: str) -> str:
        await self.call("PUT", f"/api/v1/queues/{name}", {"score_configs": ["stars", "outcome"]})
        return f"/api/v1/queues/{name}"

    async def add_items(self, queue: str, traces: list[str]) -> None:
        await self.call("POST", f"{queue}/items", [{"trace_id": trace} for trace in traces])

    async def review_next(self, queue: str, who: int) -> str | None:
        item = (await self.call("GET", f"{queue}/next?annotator=reviewer-{who}"))["item"]
        if item:
            await self.spans_of(item["trace_id"])
            review = {"annotator": f"reviewer-{who}", "scores": _ANSWERS}
            await self.call("POST", f"{queue}/items/{item['id']}/submit", review)
        return item and item["id"]
