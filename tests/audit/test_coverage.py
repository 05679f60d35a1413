from tracedesk.app import ENDPOINTS
from tracedesk.audit.actions import Action
from tracedesk.ui.sentences import phrase

# A GET that claims an item, signs someone in, or hands out a file.
NOT_MERELY_READING = ("/next", "/callback", "/export", "/access-review")


def test_a_route_that_changes_something_declares_an_action_or_a_reason_for_having_none():
    changing = [e for e in ENDPOINTS if e.method != "GET" or e.path.endswith(NOT_MERELY_READING)]
    assert [f"{e.method} {e.path}" for e in changing if bool(e.records) == bool(e.unrecorded)] == []


def test_every_action_is_some_routes_or_a_jobs():
    declared = {action for endpoint in ENDPOINTS for action in endpoint.records}
    assert set(Action) - declared <= {
        Action.PROJECT_PURGED,
        Action.RETENTION_APPLIED,
        Action.PROVIDER_LINKED,
        Action.SECRET_KEY_ROTATED,
    }


def test_every_action_reads_as_words():
    assert [action.verb for action in Action if "_" in "".join(phrase(action.verb))] == []
