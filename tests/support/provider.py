"""Runs provider.mjs, and walks a person through it."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support import npm

PACKAGE = "oidc-provider@9.16.1"


@contextmanager
def running_provider(folder):
    npm.install(PACKAGE, folder)
    script = shutil.copy(Path(__file__).with_name("provider.mjs"), folder)
    with subprocess.Popen(["node", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Provider(next(line.strip() for line in process.stdout if line.startswith("http://")))
        finally:
            process.terminate()


class Provider:
    def __init__(self, issuer):
        self.issuer = issuer

    def register(self, team):
        """The settings of a new client for the team's organisation."""
        back = f"{team.url}/sso/{team.org_id}/callback"
        client = httpx.post(f"{self.issuer}/reg", json={"redirect_uris": [back]}).json()
        return {"issuer": self.issuer, "client_id": client["client_id"], "client_secret": client["client_secret"]}

    def set_up(self, team, **options):
        return team.owner.put(f"/orgs/{team.org_id}/sso", self.register(team) | options)

    def callback_for(self, person, team, subject, email, **start):
        """Begins a sign-in in the person's browser, and returns the address to which the provider sends it back."""
        url = person.post("/auth/sso", {"org_id": team.org_id, **start})["url"]
        with httpx.Client(base_url=self.issuer) as browser:
            form = browser.get(url).headers["Location"]
            resume = browser.get(form, params={"who": f"{subject} {email}"}).headers["Location"]
            return browser.get(resume).headers["Location"]

    def sign_in(self, person, team, subject, email, **start):
        return person.http.get(self.callback_for(person, team, subject, email, **start))
