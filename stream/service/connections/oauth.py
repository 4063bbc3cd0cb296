"""Tokens for SASL OAUTHBEARER. aiokafka asks for one on every new connection."""

import os
import time
from typing import Final

import aiohttp
import msgspec
from aiokafka.abc import AbstractTokenProvider

from stream.events.errors import ConfigError
from stream.service.connections.errors import explain
from stream.service.secrets import keep_secret, read_secret

_OAUTH: Final = "SKILLSTREAM_KAFKA_OAUTH"
_SHARE_OF_LIFETIME_USED: Final = 0.8


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 0


class TokenSource(AbstractTokenProvider):  # type: ignore[misc]
    """A given token, read afresh each time, or one from the OAuth client-credentials grant."""

    def __init__(self, extensions: dict[str, str]) -> None:
        self._extensions = extensions
        self._url = os.environ.get(f"{_OAUTH}_URL")
        self._client_id = os.environ.get(f"{_OAUTH}_CLIENT_ID", "")
        self._token = ""
        self._renew_at = 0.0
        can_request = self._client_id and read_secret(f"{_OAUTH}_CLIENT_SECRET")
        if not (can_request if self._url else read_secret(f"{_OAUTH}_TOKEN")):
            raise ConfigError(
                f"OAUTHBEARER needs {_OAUTH}_TOKEN, or {_OAUTH}_URL with its _CLIENT_ID and _CLIENT_SECRET"
            )

    def extensions(self) -> dict[str, str]:
        return self._extensions

    async def token(self) -> str:
        # aiokafka retries after an OSError; anything else would end its background tasks.
        try:
            if not self._url:
                return read_secret(f"{_OAUTH}_TOKEN") or ""
            if time.monotonic() >= self._renew_at:
                grant = await self._request(self._url)
                self._token = keep_secret("granted token", grant.access_token)
                self._renew_at = time.monotonic() + _SHARE_OF_LIFETIME_USED * grant.expires_in
            return self._token
        except aiohttp.ClientResponseError as error:
            raise OSError(f"the OAuth server answered {error.status}") from None
        except (aiohttp.ClientError, msgspec.DecodeError, ConfigError, TimeoutError) as error:
            raise OSError(f"no OAuth token: {explain(getattr(error, 'os_error', error))}") from None

    async def _request(self, url: str) -> _Grant:
        form = {"grant_type": "client_credentials"}
        if scope := os.environ.get(f"{_OAUTH}_SCOPE"):
            form["scope"] = scope
        login = aiohttp.encode_basic_auth(self._client_id, read_secret(f"{_OAUTH}_CLIENT_SECRET") or "")
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=8), trust_env=True) as session,
            session.post(url, data=form, headers={"Authorization": login}, allow_redirects=False) as response,
        ):
            response.raise_for_status()
            return msgspec.json.decode(await response.read(), type=_Grant, strict=False)
