"""The folder that holds the secret key and the embedded database."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from tracedesk.platform.errors import StartupError

KEY_FILE = "secret.key"


class FolderInUse(StartupError):
    pass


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
            raise FolderInUse(
                f"a Tracedesk server or a `db` command is already using the folder {folder}; "
                "wait for it, stop it, or pass another --data-dir"
            ) from None
    try:
        yield
    finally:
        lock.release()


def stored_secret_key(folder: Path) -> str:
    """Empty if there is none."""
    with writing_to(folder):
        return kept_secret_key(folder) if (folder / KEY_FILE).exists() else ""


def kept_secret_key(folder: Path, proposed: str = "", name: str = KEY_FILE) -> str:
    """The one that is there; else `proposed`, or a new one. Servers that start together agree, and none reads half."""
    file = folder / name
    with writing_to(folder):
        if not file.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                print(proposed or secrets.token_urlsafe(48), file=draft, flush=True)
                os.fsync(draft.fileno())
                os.link(draft.name, file)
            make_durable(folder)
        return file.read_text().strip()


def make_durable(folder: Path) -> None:
    """The names in it."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
