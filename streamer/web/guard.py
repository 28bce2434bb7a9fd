"""Who may ask: the Host header, the token, and the origin of writes."""

import base64
import binascii
import hmac
import ipaddress
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Charts and reports are styled inline. No script runs that is not one of our files.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
HEADERS = {
    "content-security-policy": POLICY,
    "cache-control": "no-cache",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _host_of(authority: str) -> str:
    return authority.rpartition("]")[0].lstrip("[") or authority.partition(":")[0]


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


class Guard:
    def __init__(self, app: ASGIApp, token: str, names: Collection[str]) -> None:
        self._app, self._token, self._names = app, token, {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        authority = headers.get("host", "").lower()
        host = _host_of(authority)
        # Another site can point a name of its own at this machine, but not an address.
        if not (is_loopback(host) or host in self._names or (self._token and _address(host))):
            return JSONResponse({"error": "this host name is not served; add it with --allow-host"}, 421)
        if self._token and scope["path"] != "/healthz" and not self._has_token(headers.get("authorization", "")):
            return JSONResponse(
                {"error": "give the token as a bearer token, or as the password"},
                401,
                {"www-authenticate": 'Basic realm="moodwatch"'},
            )
        is_guarded = scope["method"] not in ("GET", "HEAD") or scope["path"].startswith("/api/")
        if is_guarded and self._is_foreign(headers, authority):
            return JSONResponse({"error": "requests from other sites are refused"}, 403)
        return None

    def _is_foreign(self, headers: Headers, authority: str) -> bool:
        """A proxy may rewrite Host, so the browser's word comes first. It gives that over TLS or on this machine."""
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if site not in (None, "none"):
            return site != "same-origin"
        if origin is None or (place := origin.lower().partition("://")[2]) == authority:
            return False
        # Where Host is the name itself, another port of it is another site.
        return _host_of(place) not in self._names - {_host_of(authority)} or is_loopback(_host_of(place))

    def _has_token(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        try:
            user, _, password = base64.b64decode(given if scheme.lower() == "basic" else "").partition(b":")
        except (binascii.Error, ValueError):
            return False
        return hmac.compare_digest(password or user or given.encode("latin-1"), self._token.encode())
