// A real OpenID Connect provider on loopback. It insists on PKCE.
// Its sign-in takes "<subject> <email>" as the name, so that a test can make it assert anything.

import http from "node:http";
import { Provider } from "oidc-provider";

const server = http.createServer();
server.listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const emails = new Map();
  const provider = new Provider(issuer, {
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false }, registration: { enabled: true } },
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    cookies: { keys: ["test-only"] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: emails.get(sub), email_verified: !sub.startsWith("unverified"), name: "Pat Provided" }),
    }),
  });
  const protocol = provider.callback();

  server.on("request", async (request, response) => {
    const url = new URL(request.url, issuer);
    if (!url.pathname.startsWith("/interaction/")) return protocol(request, response);
    if (!url.searchParams.has("who")) {
      response.setHeader("Content-Type", "text/html");
      return response.end('<form><input name="who" aria-label="Who"><button>Go</button></form>');
    }
    const [accountId, email] = url.searchParams.get("who").split(" ");
    emails.set(accountId, email);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  });
  console.log(issuer);
});
