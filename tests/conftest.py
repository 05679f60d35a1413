"""One PostgreSQL and one server for the whole run. Each test has an organisation of its own in them."""

import os
from contextlib import ExitStack, suppress

import hypothesis
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

pytest.register_assert_rewrite("tests.support")

from tests.support.callers import Team  # noqa: E402
from tests.support.mail import Mailbox  # noqa: E402
from tests.support.provider import running_provider  # noqa: E402
from tests.support.racing import eventually  # noqa: E402
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, Server, connected, environment, new_database  # noqa: E402
from tracedesk.platform.embedded.cluster import running_cluster  # noqa: E402
from tracedesk.platform.embedded.download import postgres_programs  # noqa: E402
from tracedesk.platform.settings import Settings  # noqa: E402

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def cluster_url(tmp_path_factory):
    programs = postgres_programs(Settings.from_environment(environment()), print)
    with running_cluster(programs, tmp_path_factory.mktemp("cluster")) as cluster:
        with psycopg.connect(cluster.url, autocommit=True) as admin:
            admin.execute("CREATE ROLE server LOGIN")
        yield cluster.url


@pytest.fixture(scope="session")
def server_settings(cluster_url):
    """The server logs in as a role with no rights of its own, as a careful operator would have it."""
    if owner_url := os.environ.get("TRACEDESK_TEST_DATABASE_URL"):
        with connected(owner_url) as run, suppress(psycopg.errors.DuplicateObject):
            run("CREATE ROLE server LOGIN")
    owner_url = owner_url or new_database(cluster_url)
    return {
        "database_url": make_conninfo(owner_url, user="server"),
        "migration_url": owner_url,
        "secret_key": SECRET_KEY,
        "admin_token": ADMIN_TOKEN,
    }


@pytest.fixture(scope="session")
def server(server_settings):
    with Server(**server_settings) as running:
        yield running
        assert "Traceback" not in running.output and '"stack"' not in running.output, running.output


@pytest.fixture(scope="session")
def sql(server, server_settings):
    """Runs a statement as the schema's owner, whom row-level security does not bind."""
    assert server.url
    with connected(server_settings["migration_url"]) as run:
        yield run


@pytest.fixture
def run_jobs(sql):
    """Makes a project's jobs of one kind due, and waits until the server has taken them as far as they go."""

    def run(team, kind):
        own = "org_id = %s AND kind = %s"
        sql(f"UPDATE jobs SET due_at = now() WHERE {own}", team.org_id, kind)
        eventually(
            lambda: not sql(f"SELECT FROM jobs WHERE {own} AND due_at < now() + interval '0.5 s'", team.org_id, kind)
        )

    return run


@pytest.fixture
def serve():
    """Starts further servers, which stop with the test."""
    with ExitStack() as running:
        yield lambda *arguments, **settings: running.enter_context(Server(*arguments, **settings))


@pytest.fixture
def empty_database(cluster_url):
    return {"database_url": new_database(cluster_url), "secret_key": SECRET_KEY}


@pytest.fixture(scope="session")
def mailbox():
    with Mailbox() as running:
        yield running


@pytest.fixture(scope="session")
def hosted(server_settings, mailbox):
    """A server on the same database, set up as for strangers: mail, open sign-up, and providers on loopback."""
    with Server(
        **server_settings, smtp_url=mailbox.url, open_signup="true", allowed_networks="127.0.0.1/32"
    ) as running:
        yield running
        assert '"stack"' not in running.output, running.output


@pytest.fixture(scope="session")
def provider(pytestconfig):
    with running_provider(pytestconfig.cache.mkdir("oidc-provider")) as running:
        yield running


@pytest.fixture
def hosted_team(hosted, sql):
    sql("DELETE FROM attempts")
    return Team(hosted.url, sql)


@pytest.fixture
def team(server, sql):
    sql("DELETE FROM attempts")  # every test calls from the same network address
    return Team(server.url, sql)


@pytest.fixture
def other_team(server, sql):
    return Team(server.url, sql)


@pytest.fixture
def key(team):
    return team.key


@pytest.fixture
def queue(team):
    return team.declare_queue()


@pytest.fixture
def items(team, queue):
    return team.queue_items(3)


@pytest.fixture
def item(items):
    return items[0]
