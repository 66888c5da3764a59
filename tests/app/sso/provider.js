// npm's oidc-provider on loopback. Its one argument is the client's callback. It prints its issuer.

import { createServer } from "node:http";
import Provider from "oidc-provider";

/** Its sign-in page takes any login. Here a login is the account's claims, as JSON. */
const findAccount = (_, login) => ({ accountId: login, claims: () => ({ ...JSON.parse(login), sub: login }) });

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://localhost:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "kernelgrade", client_secret: "a secret: +/", redirect_uris: [process.argv[2]] }],
    claims: { email: ["email", "email_verified"], profile: ["name", "preferred_username"] },
    cookies: { keys: ["only for tests"] },
    pkce: { required: () => true },
    findAccount,
  });
  server.on("request", provider.callback());
  console.log(issuer);
});
