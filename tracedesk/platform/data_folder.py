"""The folder that holds the secret key and the embedded database."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from tracedesk.platform.errors import StartupError


@contextmanager
def writing_to(folder: Path, advice: str = "choose another with --data-dir") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(f"cannot write to the folder {folder} ({error.strerror}); {advice}") from None


@contextmanager
def held_alone(folder: Path) -> Iterator[None]:
    """The system drops the lock when this process ends, however it ends."""
    lock = filelock.FileLock(folder / "server.lock", blocking=False, mode=0o600)
    with writing_to(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise StartupError(
                f"another Tracedesk server is already using the folder {folder}; stop it, or pass another --data-dir"
            ) from None
    try:
        yield
    finally:
        lock.release()


def kept_secret_key(folder: Path) -> str:
    """Generated on first use. Servers that start together agree on one, and none reads half of it."""
    file = folder / "secret.key"
    with writing_to(folder):
        if not file.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(48), file=draft, flush=True)
                os.fsync(draft.fileno())
                os.link(draft.name, file)
        return file.read_text().strip()
