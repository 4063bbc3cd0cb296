"""The body and headers of one post. Signatures follow the Standard Webhooks specification."""

import base64
import hashlib
import hmac
import html

import msgspec

from stream.events.outputs import Alert


def slack_body(alert: Alert) -> bytes:
    text = f"{alert.league}: {alert.message}"
    if alert.state == "retracted":
        text = f"Retracted. {text}"
    # Slack reads <...> as a mention or a link even with formatting off.
    escaped = html.escape(text, quote=False)
    return msgspec.json.encode(
        {"text": escaped, "mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
    )


def signing_key(secret: str) -> bytes:
    if secret.startswith("whsec_"):
        return base64.b64decode(secret.removeprefix("whsec_") + "==")
    return secret.encode()


def message_id(record: bytes) -> str:
    """The same on every attempt and from every worker, but different for an alert and its retraction."""
    return f"msg_{hashlib.sha256(record).hexdigest()[:32]}"


def headers(identity: str, body: bytes, key: bytes | None, now: int) -> dict[str, str]:
    fields = {
        "Content-Type": "application/json",
        "User-Agent": "skillstream",
        "webhook-id": identity,
        "webhook-timestamp": str(now),
    }
    if key:
        digest = hmac.digest(key, f"{identity}.{now}.".encode() + body, "sha256")
        fields["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return fields
