"""`uv run python -m infra.benchmark` measures the desk, and how each call fares as one project grows."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from infra.benchmark import calls, desk
from infra.benchmark.growing import GrowingProject
from tests.support.callers import Team
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, Server, connected, environment, new_database
from tracedesk.platform.embedded.cluster import running_cluster
from tracedesk.platform.embedded.download import postgres_programs
from tracedesk.platform.settings import Settings

Figures = dict[str, float]


@contextmanager
def new_team() -> Iterator[Team]:
    """On a server and an embedded PostgreSQL of its own, both with default settings."""
    programs = postgres_programs(Settings.from_environment(environment()), print)
    with tempfile.TemporaryDirectory() as folder, running_cluster(programs, Path(folder)) as cluster:
        database = new_database(cluster)
        with Server(database_url=database, secret_key=SECRET_KEY, admin_token=ADMIN_TOKEN) as server:
            url = server.url
            with connected(database) as sql:
                yield Team(url, sql)


def print_table(columns: dict[int, Figures]) -> None:
    print("\n| Traces and items |", " | ".join(f"{size:,}" for size in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(f"{figures[name]:,.1f}" for figures in columns.values()), "|")


@click.command()
@click.option("--rows", type=click.IntRange(20_000), default=1_000_000, show_default=True, help="The largest size.")
def main(rows: int) -> None:
    with new_team() as team:
        project = GrowingProject(team)
        project.grow_to(100, finished=0)
        at_the_desk, by_call = {100: desk.measure(team)}, {}
        for size in (10_000, rows):
            project.grow_to(size, finished=0.9)
            by_call[size] = calls.measure(team, project.first_trace)
        at_the_desk[rows] = desk.measure(team)
    print_table(at_the_desk)
    print_table(by_call)


if __name__ == "__main__":
    main()
