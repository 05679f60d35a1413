import pytest

from tracedesk.platform.errors import StartupError
from tracedesk.platform.settings import Settings


@pytest.mark.parametrize(
    ("name", "value"),
    [("URL", "desk.example.com"), ("URL", "https://example.com/desk"), ("SECRET_KEY", "hunter2"),
     ("OPEN_SIGNUP", "maybe"), ("OPEN_SIGNUP", "true"), ("SESSION_IDLE_MINUTES", "0"),
     ("SMTP_URL", "u:hunter2@mail"), ("ALLOWED_NETWORKS", "all"), ("BILLING_URL", "javascript:x")],
)  # fmt: skip
def test_a_bad_setting_is_named_and_no_secret_is_quoted(name, value):
    with pytest.raises(StartupError, match=f"^TRACEDESK_{name} ") as refusal:
        Settings.from_environment({f"TRACEDESK_{name}": value})
    assert "hunter2" not in str(refusal.value)
