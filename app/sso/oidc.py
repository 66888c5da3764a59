"""OpenID Connect's authorization code flow, with PKCE.

Nothing is stored when a sign-in starts. Its state, nonce and verifier are derived from a secret that only
the browser has, so they fit no other.
"""

import hmac
import secrets
from dataclasses import dataclass, field

from app.accounts import derived_secret
from app.sso import arrivals
from app.sso.arrivals import Arrival
from app.sso.errors import SignInError
from app.sso.fields import Foreign, Identifier, Label
from app.sso.identities import Person
from app.sso.providers import CLOCK_SKEW_SECONDS, Provider, asking, provider
from app.sso.settings import SignInSettings

_ADDRESS = ("email", "email_verified")


class _Claims(Foreign):
    sub: Identifier
    name: Label = ""
    preferred_username: Label = ""
    email: Label = ""
    email_verified: bool | None = None


@dataclass(frozen=True)
class Flow:
    settings: SignInSettings
    callback_url: str
    browser: str = field(repr=False)

    def start(self, destination: str) -> str:
        """The provider's address, to send the browser to."""
        state = self._state(secrets.token_hex(16), destination)
        with asking(self.settings.oidc_name):
            request = self._provider().create_authorization_url(
                self.callback_url,
                scope="openid profile email",
                state=state,
                nonce=arrivals.nonce(self.browser, state),
                code_verifier=self._verifier(state),
            )
        return str(request["url"])

    def finish(self, state: str, code: str) -> Arrival:
        salt, _, rest = state.partition(".")
        destination = rest.partition(".")[2]
        if not (state.isascii() and hmac.compare_digest(state, self._state(salt, destination))):
            raise SignInError(arrivals.SPENT)

        client, nonce = self._provider(), arrivals.nonce(self.browser, state)
        with asking(self.settings.oidc_name):
            token = client.fetch_access_token(
                self.callback_url, code=code, code_verifier=self._verifier(state)
            )
            said = token["userinfo"] = client.parse_id_token(token, nonce, leeway=CLOCK_SKEW_SECONDS)
            if said is None:
                raise ValueError("it has no ID token")

            # The standard puts these claims in UserInfo, and many providers put them in the token too.
            # Okta puts only the address there, and whether it is verified holds only of the one beside it.
            asks_more = not said.keys() >= set(_ADDRESS) and "userinfo_endpoint" in client.server_metadata
            more = client.userinfo(token=token) if asks_more else said
            if more["sub"] != said["sub"]:
                raise ValueError("its UserInfo is of another person")
            claims = _Claims.model_validate(more | said | {name: more.get(name) for name in _ADDRESS})

        return Arrival(person=self._person(claims), state=state, nonce=nonce, destination=destination)

    def _person(self, claims: _Claims) -> Person:
        email = claims.email if claims.email_verified and "@" in claims.email else ""
        domains = self.settings.oidc_domains
        if domains and email.rpartition("@")[2].lower() not in domains:
            raise SignInError(f"This site is for people with a verified address at {' or '.join(domains)}.")

        return Person(
            issuer=str(self.settings.oidc_issuer),
            subject=claims.sub,
            provider=self.settings.oidc_name,
            logins=tuple(filter(None, (claims.preferred_username, email))),
            full_name=claims.name,
            verified_email=email,
        )

    def _provider(self) -> Provider:
        issuer = str(self.settings.oidc_issuer)
        return provider(
            client_id=self.settings.oidc_client_id,
            client_secret=self.settings.oidc_client_secret,
            issuer=issuer,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        )

    def _state(self, salt: str, destination: str) -> str:
        return f"{salt}.{derived_secret(self.browser, f'state {salt} {destination}')}.{destination}"

    def _verifier(self, state: str) -> str:
        return derived_secret(self.browser, f"verifier {state}")
