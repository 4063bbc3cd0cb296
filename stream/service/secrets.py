"""Secrets come from the environment or from files, and are masked in everything that is printed."""

import os
from pathlib import Path
from typing import Final

from stream.events.errors import ConfigError

_SHORTEST_MASKED: Final = 4  # Masking anything shorter would garble ordinary words
_known: dict[str, str] = {}


def read_secret(variable: str, *, mask: bool = True) -> str | None:
    """The value of `variable`, or the contents of the file that `variable`_FILE names."""
    value, path = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
    if value and path:
        raise ConfigError(f"set only one of {variable} and {variable}_FILE")
    if path:
        try:
            value = Path(path).read_text(encoding="utf-8-sig").rstrip("\r\n")
        except OSError as error:
            raise ConfigError(f"cannot read the file in {variable}_FILE: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ConfigError(f"the file in {variable}_FILE is not UTF-8 text") from None
        if not value:
            raise ConfigError(f"the file in {variable}_FILE is empty")
    return keep_secret(variable, value) if value and mask else value or None


def keep_secret(name: str, value: str) -> str:
    """Has `scrub` mask `value`, in place of any earlier secret of this name."""
    if len(value) >= _SHORTEST_MASKED:
        _known[name] = value
    return value


def scrub(text: str) -> str:
    for secret in sorted(_known.values(), key=len, reverse=True):
        text = text.replace(secret, "***")
    return text
