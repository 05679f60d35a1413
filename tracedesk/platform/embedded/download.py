"""Fetches PostgreSQL, once, from conda-forge."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from tracedesk.platform.data_folder import writing_to
from tracedesk.platform.errors import StartupError
from tracedesk.platform.settings import Settings

MAJOR_VERSION = 18
TIMEOUT_SECONDS = 900


def postgres_programs(settings: Settings, report: Callable[[str], None]) -> Path:
    """The folder that holds `postgres` and `initdb`."""
    cache = _cache_folder(settings)
    prefix = cache / f"postgresql-{MAJOR_VERSION}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    with writing_to(cache, "name another in TRACEDESK_CACHE_DIR"):
        _make_readable_folder(cache)
        with filelock.FileLock(cache / "download.lock"):
            if not complete.exists():
                report(f"Fetching PostgreSQL {MAJOR_VERSION} into {cache} (about 40 MB, once)")
                shutil.rmtree(prefix, ignore_errors=True)
                _download(settings.conda_channel, prefix)
                complete.touch()
    return prefix / "bin"


def _cache_folder(settings: Settings) -> Path:
    # Under root PostgreSQL runs as another user, who cannot reach root's home.
    usual = platformdirs.site_cache_dir if os.geteuid() == 0 else platformdirs.user_cache_dir
    return Path(settings.cache_dir or usual("tracedesk")).expanduser().absolute()


def _make_readable_folder(folder: Path) -> None:
    if not folder.exists():
        _make_readable_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def _download(channel: str, prefix: Path) -> None:
    """In a process of its own, so that the server never carries the solver's memory and threads."""
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        command = [sys.executable, "-m", __name__, channel, str(prefix), scratch]
        try:
            result = subprocess.run(command, capture_output=True, text=True, umask=0o022, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            cause = "it timed out"
        else:
            if result.returncode == 0:
                return
            cause = " ".join(result.stderr.split())[:300]
    raise StartupError(
        f"could not download PostgreSQL ({cause}); check the network and try again, or set TRACEDESK_DATABASE_URL"
    )


async def _install(channel: str, prefix: str, scratch: str) -> None:
    import rattler

    records = await rattler.solve(
        [channel],
        [f"postgresql {MAJOR_VERSION}.*"],
        gateway=rattler.Gateway(cache_dir=Path(scratch, "index")),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(_install(*sys.argv[1:]))
    except Exception as failure:
        sys.exit(str(failure))
