"""Requests to addresses that tenants supply. They reach the public internet, and networks that the operator allows."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from tracedesk.platform.settings import Settings, networks

MAX_REPLY = 1024 * 1024
DEADLINE_SECONDS = 10

Resolver = Callable[[str], Awaitable[list[str]]]

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


class Unreachable(Exception):
    """The message completes "… cannot be used:", and tells nothing of the network behind this server."""


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    # These forms carry an IPv4 address, which is where the packets end up.
    inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
    return is_public(inner) if inner else address.is_global and address in _GLOBAL_UNICAST


class GuardedTransport(httpx2.AsyncBaseTransport):
    """It connects to the very address that it checked, so a name cannot change its answer in between."""

    def __init__(self, settings: Settings, resolver: Resolver = resolve) -> None:
        self._allowed = networks(settings.allowed_networks)
        self._resolver = resolver

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                *others, last = await self.permitted_addresses(request.url)
                for address in others:
                    try:
                        return await _exchange(request, address)
                    except httpx2.ConnectError:
                        continue
                return await _exchange(request, last)
        except (httpx2.TransportError, OSError, UnicodeError):
            raise Unreachable(f"{request.url.host} does not answer, or its certificate is not valid") from None

    async def permitted_addresses(self, url: httpx2.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise Unreachable("its address must start with https://")
        addresses = await self._resolver(url.raw_host.decode())
        for address in map(ip_address, addresses):
            if any(address in network for network in self._allowed):
                continue
            if not is_public(address):
                raise Unreachable(f"{url.host} is on a private network, which this server's operator has not allowed")
            if url.scheme != "https":
                raise Unreachable("its address must start with https://")
        return addresses


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates takes far longer than a request."""
    return httpx2.create_ssl_context()


async def _exchange(request: httpx2.Request, address: str) -> httpx2.Response:
    pinned = httpx2.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        content=await request.aread(),
        extensions={"sni_hostname": request.url.raw_host.decode()},
    )
    pinned.headers["Accept-Encoding"] = "identity"
    async with httpx2.AsyncHTTPTransport(verify=_tls()) as transport:
        response = await transport.handle_async_request(pinned)
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > MAX_REPLY:
                raise Unreachable(f"the reply of {request.url.host} is larger than 1 MiB")
    # Without its other headers, the reply can neither redirect nor inflate.
    headers = {"Content-Type": response.headers.get("Content-Type", "")}
    return httpx2.Response(response.status_code, headers=headers, content=bytes(body))
