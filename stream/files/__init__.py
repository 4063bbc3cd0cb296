"""Users' tables and feeds, read as they are. `reading` is the way in."""
