from typing import Any

from infra.benchmark.peers.product import REVIEWERS, Product

_API = "/api/3.0/mlflow"
_QUESTIONS = {
    "stars": {"numeric": {"min_value": 1, "max_value": 5}},
    "outcome": {"categorical": {"options": ["solved", "unsolved"]}},
}


class MLflow(Product):
    name, span_table, score_table, has_claims = "MLflow", "spans", "assessments", False
    packages = ("mlflow==3.19.0", "psycopg2-binary", "uvloop", "httptools")

    def command(self) -> list[Any]:
        return [
            *("mlflow", "server", "--host", "127.0.0.1", "--port", self.port, "--workers", 2),
            *("--backend-store-uri", self.database_url.replace("://", "+psycopg2://")),
            *("--uvicorn-opts", "--no-access-log --timeout-worker-healthcheck 60"),
        ]

    def settings(self) -> dict[str, str]:
        unused = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
        return unused | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}

    async def set_up(self) -> None:
        self._experiment = await self.call("POST", "/api/2.0/mlflow/experiments/create", {"name": "benchmark"})
        self.headers = {"x-mlflow-experiment-id": self._experiment["experiment_id"]}
        self._schemas = []
        for name, form in _QUESTIONS.items():
            question = self._experiment | {"name": name, "type": "FEEDBACK", "input": form}
            made = await self.call("POST", f"{_API}/label-schemas/create", question)
            self._schemas.append(made["label_schema"]["schema_id"])

    async def newest_traces(self) -> list[Any]:
        place = {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": self._experiment}
        search = {"locations": [place], "order_by": ["timestamp_ms DESC"], "max_results": 50}
        return (await self.call("POST", f"{_API}/traces/search", search))["traces"]

    async def spans_of(self, trace: str) -> list[Any]:
        return (await self.call("GET", f"{_API}/traces/get?trace_id=tr-{trace}"))["trace"]["spans"]

    async def score(self, trace: str, who: int, name: str = "stars", value: object = 4) -> None:
        given = {"trace_id": f"tr-{trace}", "assessment_name": name, "feedback": {"value": value}}
        given["source"] = {"source_type": "HUMAN", "source_id": f"reviewer-{who}"}
        await self.call("POST", f"{_API}/traces/tr-{trace}/assessments", {"assessment": given})

    async def new_queue(self, name: str) -> str:
        wanted = self._experiment | {"name": name, "queue_type": "CUSTOM", "schema_ids": self._schemas}
        wanted["users"] = [f"reviewer-{who}" for who in range(REVIEWERS)]
        return (await self.call("POST", f"{_API}/review-queues/create", wanted))["review_queue"]["queue_id"]

    async def add_items(self, queue: str, traces: list[str]) -> None:
        items = {"queue_id": queue, "item_type": "TRACE", "item_ids": [f"tr-{trace}" for trace in traces]}
        await self.call("POST", f"{_API}/review-queues/items/add", items)

    async def review_next(self, queue: str, who: int) -> str | None:
        listing = f"{_API}/review-queues/items/list?queue_id={queue}&status=PENDING&max_results=1"
        for item in (await self.call("GET", listing)).get("items", ()):
            trace = item["item_id"].removeprefix("tr-")
            await self.spans_of(trace)
            await self.score(trace, who)
            await self.score(trace, who, "outcome", "solved")
            done = {"queue_id": queue, "item_id": item["item_id"], "status": "COMPLETE"}
            await self.call(
                "POST", f"{_API}/review-queues/items/set-status", done | {"completed_by": f"reviewer-{who}"}
            )
            return trace
        return None
