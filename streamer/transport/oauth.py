"""Tokens for Kafka's OAUTHBEARER: from the client credentials grant (RFC 6749, section 4.4), a file, or as given."""

import time
from pathlib import Path
from urllib.parse import quote_plus, urlsplit
from urllib.request import url2pathname

import httpx
from kafka.net.sasl.oauth import AbstractTokenProvider
from msgspec import DecodeError, Struct, json

from analyzers.errors import MoodwatchError

RENEWAL_SHARE = 0.8  # of a token's life
TIMEOUT_SECONDS = 10


class _Grant(Struct):
    access_token: str
    expires_in: float = 60


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, client_id: str, secret: str, endpoint: str, scope: str, extensions: str) -> None:
        """With no endpoint, the secret is the token. `extensions` are written as name=value,name=value."""
        self._client_id, self._secret, self._endpoint, self._scope = client_id, secret, endpoint, scope
        pairs = (pair.partition("=") for pair in extensions.split(",") if pair.strip())
        self._extensions = {name.strip(): value.strip() for name, _, value in pairs}
        self._token, self._renew_at = "", 0.0

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def token(self) -> str:
        if not self._endpoint:
            return self._secret
        if self._endpoint.startswith("file:"):  # which another program keeps fresh
            return Path(url2pathname(urlsplit(self._endpoint).path)).read_text(encoding="utf-8").strip()
        if time.monotonic() >= self._renew_at:
            grant = self._ask()
            self._token, self._renew_at = grant.access_token, time.monotonic() + RENEWAL_SHARE * grant.expires_in
        return self._token

    def _ask(self) -> _Grant:
        form = {"grant_type": "client_credentials"} | ({"scope": self._scope} if self._scope else {})
        login = quote_plus(self._client_id), quote_plus(self._secret)
        try:
            response = httpx.post(self._endpoint, data=form, auth=login, timeout=TIMEOUT_SECONDS)
            if response.status_code in (400, 401, 403):
                raise MoodwatchError("the OAuth token endpoint refused the client's id, secret or scope")
            return json.decode(response.raise_for_status().content, type=_Grant, strict=False)
        except (httpx.HTTPError, httpx.InvalidURL, DecodeError) as error:
            raise MoodwatchError(
                f"no token from the OAuth endpoint ({type(error).__name__}); check its address"
            ) from None
