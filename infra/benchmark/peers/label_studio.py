"""It takes no OTLP. A trace is imported as a task that holds its spans, and a queue is a project."""

from typing import Any
from urllib.parse import quote

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from infra.benchmark.peers.product import LAUNCHERS, REVIEWERS, Product

_FORM = """
<View>
  <Text name="question" value="$question"/><Text name="answer" value="$answer"/>
  <Rating name="stars" toName="answer"/>
  <Choices name="outcome" toName="answer"><Choice value="solved"/><Choice value="unsolved"/></Choices>
</View>
"""
_ANSWERS = [
    {"from_name": name, "to_name": "answer", "type": type, "value": {type: value}}
    for name, type, value in [("stars", "rating", 4), ("outcome", "choices", ["solved"])]
]


def _as(who: int) -> dict[str, str]:
    return {"Authorization": f"Token reviewer-{who}"}


class LabelStudio(Product):
    name, score_table, health = "Label Studio", "task_completion", "/health/"
    packages = ("label-studio[uwsgi]==1.23.2",)

    def install(self) -> None:
        super().install()
        if self.spawn("python", LAUNCHERS / "label_studio_site.py", REVIEWERS).wait():
            raise RuntimeError((self.scratch / f"{self.database}.log").read_text()[-3000:])

    def command(self) -> list[Any]:
        return [
            *("uwsgi", "--http-socket", f"127.0.0.1:{self.port}", "--wsgi-file", LAUNCHERS / "label_studio_site.py"),
            *("--master", "--processes", 4, "--enable-threads", "--need-app", "--disable-logging"),
            *("--add-header", "Connection: close"),  # uWSGI closes each connection without saying so
        ]

    def settings(self) -> dict[str, str]:
        return {
            "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
            "DJANGO_DB": "default",
            "POSTGRE_HOST": self.socket_folder,
            "POSTGRE_USER": "tracedesk",
            "POSTGRE_NAME": self.database,
            "LOG_LEVEL": "WARNING",
            **dict.fromkeys(("FEATURE_FLAGS_OFFLINE", "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN"), "true"),
            **dict.fromkeys(("DEBUG", "COLLECT_ANALYTICS", "LATEST_VERSION_CHECK"), "false"),
            **dict.fromkeys(("SENTRY_DSN", "FRONTEND_SENTRY_DSN"), ""),
        }

    async def set_up(self) -> None:
        self.headers = _as(0)
        self._everything = await self.new_queue("everything")
        self._tasks: dict[str, dict[str, Any]] = {}
        self._task_ids: dict[str, int] = {}

    async def send(self, export: bytes) -> None:
        tasks: dict[str, dict[str, Any]] = {}
        for span in ExportTraceServiceRequest.FromString(export).resource_spans[0].scope_spans[0].spans:
            said = {pair.key: pair.value.ListFields()[0][1] for pair in span.attributes}
            task = tasks.setdefault(span.trace_id.hex(), {"spans": []})
            task["spans"].append(said)
            task.update(question=said["input.value"], answer=said.get("output.value"))  # the root comes last
        self._tasks |= tasks
        self._task_ids.update(zip(tasks, await self._import(self._everything, list(tasks)), strict=True))

    async def newest_traces(self) -> list[Any]:
        order = quote('{"ordering": ["tasks:-id"]}')
        return (await self.call("GET", f"/api/tasks/?project={self._everything}&page_size=50&query={order}"))["tasks"]

    async def spans_of(self, trace: str) -> list[Any]:
        return (await self.call("GET", f"/api/tasks/{self._task_ids[trace]}/"))["data"]["spans"]

    async def score(self, trace: str, who: int) -> None:
        await self.call("POST", f"/api/tasks/{self._task_ids[trace]}/annotations/", {"result": _ANSWERS[:1]}, _as(who))

    async def new_queue(self, name: str) -> str:
        return (await self.call("POST", "/api/projects/", {"title": name, "label_config": _FORM}))["id"]

    async def add_items(self, queue: str, traces: list[str]) -> None:
        await self._import(queue, traces)

    async def review_next(self, queue: str, who: int) -> str | None:
        task = await self.call("GET", f"/api/projects/{queue}/next/", headers=_as(who))
        await self.call("POST", f"/api/tasks/{task['id']}/annotations/", {"result": _ANSWERS}, _as(who))
        return task["id"]

    async def _import(self, project: str, traces: list[str]) -> list[int]:
        tasks = [{"data": self._tasks[trace]} for trace in traces]
        return (await self.call("POST", f"/api/projects/{project}/import?return_task_ids=true", tasks))["task_ids"]
