"""The `[[webhooks]]` section of a configuration. Secrets are named here, never held."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Webhook(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One endpoint that alerts are posted to."""

    name: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]{1,64}\Z")]
    """Keeps this endpoint's place in the alerts topic, and stands for it in logs and metrics."""
    url: str | None = None
    url_env: str | None = None
    """The variable that holds the URL, where that is a secret (as Slack's is)."""
    format: Literal["json", "slack"] = "json"
    secret_env: str = "SKILLSTREAM_WEBHOOK_SECRET"
    """The variable that holds the signing key."""
    leagues: tuple[str, ...] = ()
    """Only these leagues; all of them when empty."""
    rules: tuple[str, ...] = ()
    """Only these alert rules; all of them when empty."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=120)] = 10.0

    def __post_init__(self) -> None:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give exactly one of url and url_env")
