"""A dictionary that may come to hold a million ids."""

from typing import Any


def large_dict() -> dict[str, Any]:
    """Having held a key that is not text, it keeps each key's hash, and so reads far fewer keys in memory."""
    empty: dict[Any, Any] = {0: None}
    del empty[0]
    return empty
