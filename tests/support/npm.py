import shutil
import subprocess

import filelock
import pytest


def install(package, folder):
    """Once, however many test processes ask at the same time. Returns the package's folder."""
    if not shutil.which("npm"):
        pytest.skip(f"this test needs Node.js and npm on PATH, for {package}")
    with filelock.FileLock(folder / "lock"):
        if not (folder / package).exists():
            subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", package], check=True)
            (folder / package).touch()
    return folder / "node_modules" / package.partition("@")[0]
