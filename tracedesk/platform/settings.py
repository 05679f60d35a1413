"""Settings, read from `TRACEDESK_*` environment variables."""

import os
from collections.abc import Mapping
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Self

import msgspec
import platformdirs
from msgspec import Meta, Struct

from tracedesk.platform.errors import StartupError
from tracedesk.platform.http.explaining import explain
from tracedesk.platform.schemas import matching

_PREFIX = "TRACEDESK_"

_Secret = Annotated[str, Meta(min_length=32, description="at least 32 characters long")]
_Flag = Annotated[bool, Meta(description="true or false")]
_Minutes = Annotated[int, Meta(ge=1, le=525_600, description="a number of minutes, from 1 to 525600")]
_Seconds = Annotated[int, Meta(ge=1, le=86_400, description="a number of seconds, from 1 to 86400")]
_Origin = Annotated[str, matching(r"https?://[^/\s?#]+/?", "an address with no path, such as https://desk.example.com")]
_Link = Annotated[str, matching(r"(https?://|mailto:)\S+", "an http, https or mailto address")]
_Smtp = Annotated[
    str, matching(r"smtps?://(\S+@)?[^\s:@/]+(:[0-9]{1,5})?/?", "like smtp://user:password@mail.example.com:587")
]


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The field `database_url` is the variable `TRACEDESK_DATABASE_URL`, and so on. Empty means unset."""

    data_dir: str = ""
    cache_dir: str = ""
    conda_channel: str = "conda-forge"
    url: _Origin = ""
    listening_at: str = ""  # set by `tracedesk serve`
    trusted_proxies: str = ""
    database_url: str = ""
    migration_url: str = ""
    secret_key: _Secret = ""
    new_secret_key: _Secret = ""
    audit_key: _Secret = ""
    admin_token: _Secret = ""
    metrics_token: _Secret = ""
    access_log: _Flag = False
    smtp_url: _Smtp = ""
    mail_from: str = ""
    open_signup: _Flag = False
    session_idle_minutes: _Minutes = 3 * 24 * 60
    session_max_minutes: _Minutes = 30 * 24 * 60
    statement_seconds: _Seconds = 60
    body_seconds: _Seconds = 30
    worker_memory_mib: Annotated[int, Meta(ge=512, le=10**7, description="a number of MiB, from 512 to 10,000,000")] = (
        2048
    )
    plans_file: str = ""
    billing_url: _Link = ""
    allowed_networks: str = ""

    def __post_init__(self) -> None:
        if self.open_signup and not self.smtp_url:
            raise StartupError("TRACEDESK_OPEN_SIGNUP needs TRACEDESK_SMTP_URL, to confirm addresses")
        for name in ("allowed_networks", "trusted_proxies"):
            try:
                networks(getattr(self, name))
            except ValueError as error:
                raise StartupError(f"{_PREFIX}{name.upper()} must list networks such as 10.0.0.0/8: {error}") from None

    def __repr__(self) -> str:
        return "Settings(…)"  # several are secrets

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        given = {name: value for name in cls.__struct_fields__ if (value := environment.get(_PREFIX + name.upper()))}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            _, name, rest = explain(error, cls, "setting").split("`", 2)
            raise StartupError(_PREFIX + name.upper() + rest) from None

    @property
    def data_folder(self) -> Path:
        return Path(self.data_dir or platformdirs.user_data_dir("tracedesk")).expanduser().absolute()

    @property
    def address(self) -> str:
        """For links that go to someone other than the caller, who must not choose them by a Host header."""
        return self.url.rstrip("/") or self.listening_at


def networks(listed: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(network, strict=False) for network in listed.replace(",", " ").split()]
