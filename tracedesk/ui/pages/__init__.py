"""Routes that render pages. A page changes things by calling the JSON API, as a script would."""

from tracedesk.ui.pages import (
    account,
    audit,
    console,
    datasets,
    desk,
    entrance,
    queues,
    scores,
    settings,
    threads,
    traces,
)

ROUTES = [
    module.route
    for module in (entrance, account, console, traces, threads, datasets, queues, desk, scores, audit, settings)
]
