"""For each release: a backup of invented data, and what the API said of it. Neither is ever changed afterwards."""

from pathlib import Path

FOLDER = Path(__file__).parent


def readings(key, paths):
    return {path: key.get(path) for path in paths}
