"""The stated limits on input. Past any of them a record is rejected."""

from typing import Final

MAX_RECORD_BYTES: Final = 65_536
MAX_NESTING: Final = 32
MAX_ID_LENGTH: Final = 256
MAX_SCORE: Final = 100_000
MAX_SIDE_SIZE: Final = 100
MAX_WEIGHT: Final = 1_000
MAX_RATING: Final = 10_000
MAX_ODDS: Final = 100_000
MAX_PERIOD: Final = 1_000
MAX_CLOCK_SECONDS: Final = 1_000_000
MAX_RED_CARDS: Final = 100
MAX_REVISION: Final = 2**63 - 1
MAX_CONTEXT_VALUE: Final = 1e9

MAX_LEAGUES: Final = 100_000  # in one partition
MAX_TEAMS: Final = 5_000_000  # in one league
MAX_FIXTURES: Final = 1_000_000  # scheduled or live at once, in one league
