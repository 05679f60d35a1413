"""A sign-in's trip to the provider and back. What must be remembered meanwhile is sealed in a cookie."""

import hmac

import msgspec
from litestar.datastructures import Cookie
from msgspec import Struct

from tracedesk.auth import invitations
from tracedesk.auth.sessions import private_cookie
from tracedesk.auth.sso import providers
from tracedesk.auth.sso.identifying import Arrival
from tracedesk.auth.sso.schemas import Callback, Start
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.http.routing import public_address
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings

COOKIE = "tracedesk_sign_on"
LIFETIME_SECONDS = 600

_SEAL = Seal("sign-on")
_STALE = "this sign-in has expired, or was begun in another browser; start again"


class _Trip(Struct):
    start: Start
    issuer: str
    state: str
    nonce: str
    code_verifier: str
    connecting_session: str | None


async def begin(db: Db, actor: Actor, request: HttpRequest, start: Start) -> tuple[str, Cookie]:
    """Returns the provider's address to go to. `actor` is the signed-in person, if there is one."""
    settings: Settings = request.app.state.settings
    provider = await providers.get_provider(db, start.org_id)
    if start.connect:
        actor.require(Permission.OWN_CREDENTIALS)
    if start.token and (await invitations.open_invitation(db, start.token)).org_id != provider.org_id:
        raise Invalid("this invitation is to another organisation")
    await db.commit()  # no connection is held while the provider answers
    back = providers.redirect_uri(public_address(request), provider.org_id)
    begun = await providers.conversation_with(settings, provider).begin(back)
    session = actor.session_id if start.connect else None
    trip = _Trip(start, provider.issuer, begun["state"], begun["nonce"], begun["code_verifier"], session)
    sealed = _SEAL.close(settings, msgspec.json.encode(trip))
    return begun["url"], private_cookie(request, COOKIE, sealed, LIFETIME_SECONDS)


async def arrive(db: Db, actor: Actor, request: HttpRequest, org_id: str, callback: Callback) -> tuple[Arrival, str]:
    """Whom the provider vouches for, and the page to return to."""
    settings: Settings = request.app.state.settings
    try:
        trip = msgspec.json.decode(_SEAL.open(settings, request.cookies.get(COOKIE, ""), LIFETIME_SECONDS), type=_Trip)
    except ValueError:
        raise Invalid(_STALE) from None
    provider = await providers.get_provider(db, org_id)
    if (
        not hmac.compare_digest(trip.state.encode(), callback.state.encode())
        or (trip.start.org_id.lower(), trip.issuer) != (org_id, provider.issuer)
        or trip.connecting_session not in (None, actor.session_id)
    ):
        raise Invalid(_STALE)
    if callback.code is None:
        raise Invalid(f"the provider did not sign you in ({(callback.error or 'no reason given')[:100]})")
    await db.commit()
    back = providers.redirect_uri(public_address(request), org_id)
    conversation = providers.conversation_with(settings, provider)
    claims = await conversation.finish(back, callback.code, trip.code_verifier, trip.nonce)
    invitation = await invitations.open_invitation(db, trip.start.token) if trip.start.token else None
    return Arrival(provider, claims, invitation, connecting=trip.start.connect), trip.start.next
