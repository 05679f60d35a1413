from typing import Self

from tracedesk.client.audit import AuditLog
from tracedesk.client.datasets import Datasets, Runs
from tracedesk.client.project import Project
from tracedesk.client.queues import Queues
from tracedesk.client.reports import Prices, Reports
from tracedesk.client.scores import ScoreConfigs, Scores
from tracedesk.client.traces import Threads, Traces
from tracedesk.client.transport import Transport, bearer


class Client:
    """One project's API. `url` and `api_key` default to `TRACEDESK_URL` and `TRACEDESK_API_KEY`."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 120) -> None:
        credential = bearer(api_key, "TRACEDESK_API_KEY", "a project's secret key (td-sk-…)")
        self._transport = Transport(url, credential, timeout)
        self.traces = Traces(self._transport)
        self.score_configs = ScoreConfigs(self._transport)
        self.scores = Scores(self._transport)
        self.threads = Threads(self._transport)
        self.datasets = Datasets(self._transport)
        self.runs = Runs(self._transport)
        self.queues = Queues(self._transport)
        self.reports = Reports(self._transport)
        self.audit = AuditLog(self._transport, "audit")
        self.project = Project(self._transport)
        self.prices = Prices(self._transport)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
