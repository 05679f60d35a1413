import click

from tracedesk.cli.access import keys, members, orgs, projects, usage
from tracedesk.cli.admin import admin
from tracedesk.cli.audit import audit
from tracedesk.cli.datasets import datasets, runs
from tracedesk.cli.db import db
from tracedesk.cli.reports import prices, reports
from tracedesk.cli.retention import erase_user, retention
from tracedesk.cli.reviewing import queues
from tracedesk.cli.scores import score_configs, scores
from tracedesk.cli.serve import serve
from tracedesk.cli.signing_in import login, logout
from tracedesk.cli.traces import threads, traces
from tracedesk.cli.webhooks import webhooks


@click.group(
    commands=[
        serve,
        db,
        traces,
        threads,
        datasets,
        runs,
        score_configs,
        scores,
        queues,
        reports,
        prices,
        audit,
        retention,
        erase_user,
        login,
        orgs,
        webhooks,
        logout,
        projects,
        members,
        keys,
        usage,
        admin,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="tracedesk")
def main() -> None:
    """Human review of LLM traces.

    `serve` runs the server, and `db` maintains its database. The other commands call a server,
    at TRACEDESK_URL with the key in TRACEDESK_API_KEY.
    `projects`, `members`, `keys`, `webhooks`, `orgs` and `usage` need `login` instead,
    and `admin` needs TRACEDESK_ADMIN_TOKEN.
    """
