"""Settings, read from `TRACEDESK_*` environment variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import platformdirs

from tracedesk.platform.errors import StartupError

MIN_SECRET_LENGTH = 32


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The field `database_url` is the variable `TRACEDESK_DATABASE_URL`, and so on. Empty means unset."""

    data_dir: str = ""
    cache_dir: str = ""
    conda_channel: str = "conda-forge"
    url: str = ""
    database_url: str = field(default="", repr=False)
    migration_url: str = field(default="", repr=False)
    secret_key: str = field(default="", repr=False)
    admin_token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        address = urlsplit(self.url)
        if self.url and (address.scheme not in ("http", "https") or not address.netloc or address.path.strip("/")):
            raise StartupError("TRACEDESK_URL must be an address with no path, such as https://desk.example.com")
        for name in ("secret_key", "admin_token"):
            if 0 < len(getattr(self, name)) < MIN_SECRET_LENGTH:
                raise StartupError(f"{_variable(name)} must be at least {MIN_SECRET_LENGTH} characters long")

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        return cls(**{f.name: value for f in fields(cls) if (value := environment.get(_variable(f.name)))})

    def as_environment(self) -> dict[str, str]:
        return {_variable(f.name): getattr(self, f.name) for f in fields(self)}

    @property
    def data_folder(self) -> Path:
        return Path(self.data_dir or platformdirs.user_data_dir("tracedesk")).expanduser().absolute()


def _variable(name: str) -> str:
    return f"TRACEDESK_{name.upper()}"
