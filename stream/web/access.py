"""Who may read: the address to bind, the token, the Host check and the browser's security headers."""

import hmac
import ipaddress
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Final

from aiohttp import web

from stream.events.errors import SkillstreamError
from stream.web.refusal import Refusal

COOKIE: Final = "skillstream_session"
SHORTEST_TOKEN: Final = 16
HEADERS: Final = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    public: bool = False
    allowed_hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.token is not None:
            if len(self.token) < SHORTEST_TOKEN or not all("!" <= letter <= "~" for letter in self.token):
                raise SkillstreamError(
                    f"the token must be at least {SHORTEST_TOKEN} ASCII characters, with no spaces"
                )
        elif not (self.public or _is_loopback(self.host)):
            raise SkillstreamError(
                f"--host {self.host} lets other machines in: set SKILLSTREAM_WEB_TOKEN, "
                "or pass --public to let anyone read"
            )

    def check_host(self, request: web.Request) -> None:
        """Stops DNS rebinding, where a hostile page points its own name at this server to read from it.

        Such a page cannot have the token, so with a token any name will do.
        """
        if self.token is not None:
            return
        try:
            name = (request.url.host or "").rstrip(".")
        except ValueError:
            name = ""
        names = {allowed.lower() for allowed in ("localhost", self.host, *self.allowed_hosts)}
        if name not in names and _address(name) is None:
            raise Refusal(HTTPStatus.FORBIDDEN, "unknown host name; start the server with --allow-host NAME")

    def check_token(self, request: web.Request) -> None:
        if self.token is None or _same(request.cookies.get(COOKIE, ""), self._session()):
            return
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not _same(token.strip(), self.token):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "send the token as 'Authorization: Bearer TOKEN'")

    async def open_session(self, request: web.Request) -> web.Response:
        """Trades the token for a cookie, because a browser's EventSource cannot send headers."""
        response = web.Response(status=HTTPStatus.NO_CONTENT)
        if self.token is not None:
            secure = request.headers.get("Origin", "").startswith("https:")
            response.set_cookie(COOKIE, self._session(), httponly=True, samesite="Strict", secure=secure)
        return response

    def _session(self) -> str:
        return hmac.new((self.token or "").encode(), COOKIE.encode(), "sha256").hexdigest()


def _same(given: str, secret: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, secret)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback
