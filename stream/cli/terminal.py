"""Users' text, made harmless for a terminal."""

import re
import sys
from typing import Final

# Control codes, line separators, and the marks that reverse the direction of text.
_CONTROL: Final = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)
