"""Bases and field types of requests and replies. A type's `description` completes "… must be" in errors."""

import os
import time
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct


class Input(Struct, forbid_unknown_fields=True, kw_only=True):
    """A request body or query string."""


class Output(Struct, omit_defaults=True, kw_only=True):
    """A reply. Fields that hold their default are left out."""


class Done(Output):
    ok: bool


def matching(pattern: str, description: str) -> Meta:
    # Python's `$` alone would also match before a final newline.
    return Meta(pattern=f"^(?:{pattern})$(?!\\n)", description=description)


def text_up_to(length: int) -> Meta:
    return Meta(max_length=length, description=f"text of at most {length:,} characters")


Id = Annotated[str, matching("[0-9a-fA-F]{32}", "32 hex characters")]
ObservationId = Annotated[str, matching("[0-9a-fA-F]{16}", "16 hex characters")]
IdOrMe = Annotated[str, matching("[0-9a-fA-F]{32}|me", "an account id (32 hex characters) or `me`")]
Time = Annotated[datetime, Meta(tz=True, description="an RFC 3339 time, such as 2027-01-31T09:00:00Z")]
Label = Annotated[str, matching(r"(?=.*\S)[^\x00-\x1f\x7f]{1,200}", "one line of 1 to 200 characters")]
# The name of a queue or a score: one segment of a URL.
NAME_PATTERN = r"[^\W_][\w.-]{0,199}"
NAME_RULE = "1 to 200 letters, digits, `.`, `_` or `-`, starting with a letter or a digit"
Name = Annotated[str, matching(NAME_PATTERN, NAME_RULE)]
# A browser reads `//host` and `/\host` as other sites, and ignores tabs and newlines in an address.
OWN_PATH = r"/(?![/\\])[!-~]{0,2000}"
Prose = Annotated[str, text_up_to(100_000)]


def new_id() -> str:
    """Random, but led by the time, so that new rows land on the same index pages."""
    return f"{time.time_ns() // 1000:014x}{os.urandom(9).hex()}"
