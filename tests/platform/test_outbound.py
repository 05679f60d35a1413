"""Addresses that tenants supply. Names go to a stub resolver, and the only listener is the test's own."""

import asyncio
import http.server
import json
import threading
from ipaddress import ip_address

import pytest

from tracedesk.auth.sso.oidc import Conversation
from tracedesk.platform.errors import Invalid
from tracedesk.platform.outbound import is_public
from tracedesk.platform.settings import Settings

ALLOWED = Settings(allowed_networks="127.0.0.1/32")


@pytest.fixture
def listener():
    class Provider(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.hosts.append(self.headers["Host"])
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(server.body or json.dumps(server.discovery).encode())

        do_POST = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.issuer = f"http://provider.test:{server.server_port}"
        server.hosts, server.status, server.body = [], 200, None
        server.discovery = dict.fromkeys(
            ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri"), server.issuer
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def conversation(listener, settings, answers=None):
    async def resolver(host):
        return (answers or {}).get(host, ["127.0.0.1"])

    return Conversation(settings, listener.issuer, "id", "secret", resolver)


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1",
     "::", "fe80::1", "fd00::1", "ff02::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"],
)  # fmt: skip
def test_these_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_these_addresses_are_public(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize("answer", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_a_name_that_resolves_to_a_private_address_is_never_connected_to(listener, answer):
    with pytest.raises(Invalid, match="private network"):
        asyncio.run(conversation(listener, Settings(), {"provider.test": [answer]}).discover())
    assert listener.hosts == []


def test_an_allowed_network_is_reached_at_the_address_that_was_checked(listener):
    assert asyncio.run(conversation(listener, ALLOWED).discover()) == listener.issuer
    assert listener.hosts == [listener.issuer.removeprefix("http://")]


def test_one_forbidden_address_among_several_is_enough(listener):
    with pytest.raises(Invalid, match="private network"):
        asyncio.run(conversation(listener, ALLOWED, {"provider.test": ["127.0.0.1", "127.0.0.2"]}).discover())
    assert listener.hosts == []


def test_an_endpoint_that_the_provider_names_is_checked_too(listener):
    listener.discovery["token_endpoint"] = f"http://inner.test:{listener.server_port}/token"
    with pytest.raises(Invalid, match=r"inner\.test is on a private network"):
        asyncio.run(conversation(listener, ALLOWED, {"inner.test": ["127.0.0.2"]}).finish("http://back", "c", "v", "n"))


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(302, None, "answered 302"), (200, b"<html>", "not OpenID Connect"), (200, b"[]", "not OpenID Connect"),
     (200, b'{"issuer": "http://other"}', "does not match"), (200, b" " * (2**20 + 1), "larger than 1 MiB")],
    ids=lambda value: str(value)[:12],
)  # fmt: skip
def test_a_reply_that_is_no_providers_is_refused_and_no_redirect_is_followed(listener, status, body, cause):
    listener.status, listener.body = status, body
    with pytest.raises(Invalid, match=cause):
        asyncio.run(conversation(listener, ALLOWED).discover())
    assert len(listener.hosts) == 1


def test_by_default_an_owner_cannot_point_the_server_at_its_own_machine(team, listener):
    settings = {"issuer": f"http://127.0.0.1:{listener.server_port}", "client_id": "a", "client_secret": "b"}
    assert "private network" in team.owner.put(f"/orgs/{team.org_id}/sso", settings, expect=400)["error"]
    assert listener.hosts == []
