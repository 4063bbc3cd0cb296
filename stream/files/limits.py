"""The stated limits on files. Past any of them a file is refused."""

from typing import Final

MAX_TABLE_BYTES: Final = 1 << 30  # once unpacked; a feed streams, so it has no such limit
MAX_ROW_BYTES: Final = 1 << 20
MAX_FEED_LINE_BYTES: Final = 256 << 20  # up to here, a long line is rejected and the feed goes on
MAX_COLUMNS: Final = 2_000
MAX_CELLS: Final = 200_000_000
MAX_TITLE_ROWS: Final = 50

# Match data packs to a tenth or so. A small file may pack as well as it likes.
MAX_EXPANSION: Final = 200
FREE_EXPANSION_BYTES: Final = 32 << 20
# Rows and columns that hold nothing still take memory.
MAX_CELLS_PER_BYTE: Final = 4
FREE_CELLS: Final = 5_000_000

# What decoding an xlsx or Parquet file may take.
DECODER_BYTES: Final = 1 << 30
DECODER_BYTES_PER_BYTE: Final = 500
DECODER_SECONDS: Final = 15
DECODER_SECONDS_PER_MIB: Final = 5
