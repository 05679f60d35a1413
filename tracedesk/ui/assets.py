"""Static files, at addresses that change with their content so that browsers can keep them."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str


@cache
def assets() -> dict[str, Asset]:
    files = sorted(Path(__file__).with_name("static").iterdir())
    return {file.name: Asset(file.read_bytes(), _MEDIA_TYPES[file.suffix]) for file in files}


@cache
def current_edition() -> str:
    return hashlib.sha256(b"".join(asset.content for asset in assets().values())).hexdigest()[:12]


def asset_url(name: str) -> str:
    # One edition for all, so that a script's relative imports change address with it.
    return f"/static/{current_edition()}/{name}"
