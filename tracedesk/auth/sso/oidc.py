"""The conversation with a provider: discovery, and the code flow with PKCE."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client
from joserfc.errors import JoseError

from tracedesk.platform import jsontext
from tracedesk.platform.errors import Invalid
from tracedesk.platform.outbound import GuardedTransport, Resolver, Unreachable, resolve
from tracedesk.platform.settings import Settings


class _App(AsyncOAuth2Mixin[Any], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = AsyncOAuth2Client


class Conversation:
    """Every request goes through the outbound guard, also those to addresses that the provider itself names."""

    def __init__(
        self, settings: Settings, issuer: str, client_id: str, client_secret: str, resolver: Resolver = resolve
    ) -> None:
        self._app: Any = _App(
            None,  # type: ignore[arg-type]
            client_id=client_id,
            client_secret=client_secret,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "transport": GuardedTransport(settings, resolver),
                "trust_env": False,
            },
        )

    async def discover(self) -> str:
        """Returns the issuer, as the provider itself spells it."""
        with _explained():
            metadata = await self._app.load_server_metadata()
            for name in ("authorization_endpoint", "token_endpoint", "jwks_uri"):
                if not str(metadata.get(name)).startswith(("https://", "http://")):
                    raise Unreachable(f"its discovery document has no usable {name}")
            methods = metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
            if "client_secret_basic" not in methods:
                self._app.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
            return str(metadata["issuer"])

    async def begin(self, redirect_uri: str) -> dict[str, str]:
        """The `url` to send the browser to, with the `state`, `nonce` and `code_verifier` to remember."""
        await self.discover()
        with _explained():
            return dict(await self._app.create_authorization_url(redirect_uri))

    async def finish(self, redirect_uri: str, code: str, code_verifier: str, nonce: str) -> dict[str, Any]:
        """The claims of a verified ID token. Some providers give the address only at their userinfo endpoint."""
        await self.discover()
        with _explained():
            token = await self._app.fetch_access_token(redirect_uri, code=code, code_verifier=code_verifier)
            claims = token["userinfo"] = await self._app.parse_id_token(token, nonce)
            if claims is None:
                raise Unreachable("it sent no ID token")
            if "email" not in claims and "userinfo_endpoint" in self._app.server_metadata:
                claims = {**await self._app.userinfo(token=token), **claims}
            return dict(jsontext.loads(jsontext.dumps(dict(claims)).encode()))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        cause = str(error)
    except (AuthlibBaseError, JoseError) as error:
        cause = jsontext.storable(ascii(error.description or error.error)[1:-1][:300])
    except httpx2.HTTPStatusError as error:
        cause = f"it answered {error.response.status_code} at {error.request.url.path[:200]}"
    # A tenant chooses the provider, so a reply of any shape must end as a refusal.
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, TypeError, LookupError, AttributeError, RuntimeError):
        cause = "its reply is not OpenID Connect"
    else:
        return
    raise Invalid(f"the provider cannot be used: {cause}", code="PROVIDER_ERROR")
