import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import uvloop

from infra.benchmark import calls, desk, interfaces, shapes, strain
from infra.benchmark.figures import Figures, print_table, progress
from infra.benchmark.growing import GrowingProject
from infra.benchmark.peers import trials
from tests.support.callers import Team
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, Server, connected, new_database
from tracedesk.platform.embedded.cluster import running_cluster
from tracedesk.platform.embedded.download import postgres_programs
from tracedesk.platform.settings import Settings

PARTS = ("peers", "growth", "breadth")


@contextmanager
def new_cluster() -> Iterator[str]:
    programs = postgres_programs(Settings.from_environment(), print)
    with tempfile.TemporaryDirectory() as folder, running_cluster(programs, Path(folder)) as cluster:
        yield cluster.url


@contextmanager
def new_team() -> Iterator[tuple[Team, int]]:
    """On a server and a PostgreSQL of its own, both with default settings. The number is the server's process id."""
    with new_cluster() as cluster:
        database = new_database(cluster)
        with Server(database_url=database, secret_key=SECRET_KEY, admin_token=ADMIN_TOKEN) as server:
            url = server.url
            with connected(database) as sql:
                yield Team(url, sql), server.process.pid


def lead_over(peers: list[Figures], own: Figures) -> Figures:
    """How many times better than the best of them."""
    lead = {}
    for name, figure in own.items():
        if theirs := [figures[name] for figures in peers if name in figures]:
            lead[name] = figure / max(theirs) if name.endswith("a second") else min(theirs) / figure
    return lead


def compare(names: tuple[str, ...]) -> None:
    with new_cluster() as cluster:
        columns = {kind.name: uvloop.run(trials.measure(kind, cluster)) for kind in map(trials.PRODUCTS.get, names)}
    peers = [figures for name, figures in columns.items() if name != "Tracedesk"]
    if lead := lead_over(peers, columns.get("Tracedesk", {})):
        columns["Lead over the best, times"] = lead
    print_table("Work", columns)


def grow(rows: int) -> None:
    with new_team() as (team, server_pid):
        project = GrowingProject(team)
        project.grow_to(100, finished=0)
        at_the_desk, by_call, by_file = {"100": desk.measure(team)}, {}, {}
        for size in (10_000, rows):
            progress(f"Growing to {size:,}")
            project.grow_to(size, finished=0.9)
            by_call[f"{size:,}"] = calls.measure(team, project.first_trace)
            by_file[f"{size:,}"] = strain.memory_of_exports(team, server_pid)
            by_file[f"{size:,}"] |= strain.memory_of_an_import(Team(team.url, team.sql), server_pid, size // 5)
        at_the_desk[f"{rows:,}"] = desk.measure(team)
    for table in (at_the_desk, by_call, by_file):
        print_table("Traces, items and audit entries", table)


def go_wide() -> None:
    with new_team() as (team, _):
        print_table("Shape", shapes.measure(Team(team.url, team.sql)))
        print_table("Feature", interfaces.measure(Team(team.url, team.sql)))
        print_table("Two tenants", {"Figure": strain.beside_a_flood(team)})


@click.command()
@click.argument("parts", type=click.Choice(PARTS), nargs=-1)
@click.option("--product", "products", type=click.Choice(list(trials.PRODUCTS)), multiple=True, help="Only these.")
@click.option("--rows", type=click.IntRange(20_000), default=1_000_000, show_default=True, help="The largest size.")
def main(parts: tuple[str, ...], products: tuple[str, ...], rows: int) -> None:
    """Run the parts named, or all of them, and print their tables."""
    parts = parts or PARTS
    if "peers" in parts:
        compare(products or tuple(trials.PRODUCTS))
    if "growth" in parts:
        grow(rows)
    if "breadth" in parts:
        go_wide()


if __name__ == "__main__":
    main()
