"""One endpoint: what it wants, one attempt to post to it, and how long to wait after a failure."""

import random
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Final, Literal, NamedTuple, TypeAlias

import aiohttp
from yarl import URL

from stream.events.errors import ConfigError
from stream.events.outputs import Alert
from stream.models.webhooks import Webhook
from stream.service.connections import explain
from stream.service.secrets import keep_secret, read_secret
from stream.service.webhooks import messages

FIRST_WAIT_SECONDS: Final = 1
LONGEST_WAIT_SECONDS: Final = 300
LONGEST_RETRY_AFTER_SECONDS: Final = 86_400

# Only these blame the alert itself. Receivers also answer 400 to a wrong key, which can be put right.
_REFUSALS: Final = (413, 422)


Outcome: TypeAlias = Literal["delivered", "failed", "refused"]


class Attempt(NamedTuple):
    outcome: Outcome
    cause: str = ""
    wait: float = 0


class Endpoint:
    def __init__(self, webhook: Webhook) -> None:
        self.webhook = webhook
        self._url = _read_url(webhook)
        self._key = _read_key(webhook)
        self._backoff: float = FIRST_WAIT_SECONDS

    def wants(self, alert: Alert) -> bool:
        leagues, rules = self.webhook.leagues, self.webhook.rules
        return (not leagues or alert.league in leagues) and (not rules or alert.rule in rules)

    async def post(self, session: aiohttp.ClientSession, alert: Alert, record: bytes) -> Attempt:
        body = messages.slack_body(alert) if self.webhook.format == "slack" else record
        try:
            async with session.post(
                self._url,
                data=body,
                headers=messages.headers(messages.message_id(record), body, self._key, int(time.time())),
                timeout=aiohttp.ClientTimeout(total=self.webhook.timeout_seconds),
                allow_redirects=False,
            ) as response:
                status, asked = response.status, retry_after(response.headers.get("Retry-After", ""))
        except aiohttp.ClientResponseError:
            return self._failed("it did not answer in HTTP")
        except (aiohttp.ClientError, OSError) as error:
            return self._failed(explain(error.__cause__ if isinstance(error.__cause__, OSError) else error))
        if not (200 <= status < 300 or status in _REFUSALS):
            return self._failed(f"it answered {status}", asked)
        self._backoff = FIRST_WAIT_SECONDS
        return Attempt("refused", f"it answered {status}") if status in _REFUSALS else Attempt("delivered")

    def _failed(self, cause: str, asked: float = 0) -> Attempt:
        wait = max(asked, self._backoff * random.uniform(0.5, 1))
        self._backoff = min(2 * self._backoff, LONGEST_WAIT_SECONDS)
        return Attempt("failed", cause, wait)


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for: 0 if it is missing or makes no sense."""
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return 0
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    return min(seconds, LONGEST_RETRY_AFTER_SECONDS) if seconds > 0 else 0


def _read_url(webhook: Webhook) -> URL:
    text = read_secret(webhook.url_env) if webhook.url_env else webhook.url
    if not text:
        raise ConfigError(f"webhook {webhook.name!r} needs its URL in {webhook.url_env or 'url'}")
    try:
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host:
            url.host.encode("idna")  # Refuses a name with an empty or overlong part
            keep_secret(f"webhook {webhook.name}", str(url))
            return url
    except ValueError:
        pass
    raise ConfigError(f"webhook {webhook.name!r}: its URL must look like https://host/path")


def _read_key(webhook: Webhook) -> bytes | None:
    secret = read_secret(webhook.secret_env)
    if secret is None and webhook.format == "slack":
        return None  # Slack checks no signature: its URL is the secret
    try:
        if key := messages.signing_key(secret or ""):
            return key
    except ValueError:
        raise ConfigError(f"{webhook.secret_env} starts with whsec_, so the rest must be base64") from None
    raise ConfigError(f"webhook {webhook.name!r} needs a signing key in {webhook.secret_env}")
