from typing import Annotated, Literal

from msgspec import Meta

from tracedesk.auth.schemas import Secret
from tracedesk.platform.schemas import OWN_PATH, Id, Input, Label, Output, matching

Issuer = Annotated[str, matching(r"https?://[!-~]{1,500}", "an address such as https://login.example.com")]


class ProviderSettings(Input, kw_only=True):
    """Left out, `client_secret` stays as it is; `default_projects` is then every project."""

    issuer: Issuer
    client_id: Label
    client_secret: Secret | None = None
    required: bool = False
    default_role: Literal["editor", "viewer", "reviewer"] | None = None
    default_projects: Annotated[list[Id], Meta(max_length=1000)] = []


class ProviderOut(Output, kw_only=True):
    issuer: str
    client_id: str
    required: bool
    default_role: str | None = None
    default_projects: list[str]
    redirect_uri: str


class Start(Input, kw_only=True):
    """`connect` ties the provider's identity to the account that is signed in by password."""

    org_id: Id
    next: Annotated[str, matching(OWN_PATH, "a path on this server")] = "/"
    token: Secret | None = None
    connect: bool = False


class Started(Output):
    url: str


class Callback(Input):
    code: str | None = None
    state: str = ""
    error: str | None = None
