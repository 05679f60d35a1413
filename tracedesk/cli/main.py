import click

from tracedesk.cli.queues import queues
from tracedesk.cli.scores import score_configs, scores
from tracedesk.cli.serve import serve
from tracedesk.cli.traces import traces


@click.group(
    commands=[serve, traces, score_configs, scores, queues], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="tracedesk")
def main() -> None:
    """Human review of LLM traces.

    `serve` runs the server. The other commands call one, at TRACEDESK_URL with the key in TRACEDESK_API_KEY.
    """
