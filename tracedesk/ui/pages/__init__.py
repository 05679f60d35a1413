"""Routes that render pages. They only read: a page changes things by calling the JSON API, as a script would."""

from tracedesk.ui.pages import desk, entrance, queues, settings, traces

ROUTES = [module.route for module in (entrance, traces, queues, desk, settings)]
