"""Routes that render pages. A page changes things by calling the JSON API, as a script would."""

from tracedesk.ui.pages import account, console, desk, entrance, queues, settings, traces

ROUTES = [module.route for module in (entrance, account, console, traces, queues, desk, settings)]
