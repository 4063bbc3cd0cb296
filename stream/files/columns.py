"""Which column of a table holds which field."""

import re
from collections.abc import Sequence
from typing import Final

from stream.events.wire import MatchEvent
from stream.files.source import FileError, Source

# Other names for each field, best first. `#` stands for home and away, or for winner and loser.
_SYNONYMS: Final = {
    "league": "league_name league_id div",
    "match_id": "game_id fixture_id id",
    "time": "datetime kickoff kickoff_time start_time start ko",
    "date": "match_date game_date date_utc utc_date tourney_date timestamp",
    "neutral": "is_neutral neutral_site neutral_venue neutral_ground",
    "home": "#_team #_name #_team_name team_# #_neutral #_player host team1 team_a player1 player_a white",
    "away": "#_team #_name #_team_name team_# #_player visitor visitor_team visitor_neutral visiting_team "
    "guest road team2 team_b player2 player_b black",
    "home_score": "#_goals #_points #_pts #_team_score #_team_goals score_# goals_# pts_# fthg hg "
    "score1 score_a team1_score player1_score",
    "away_score": "#_goals #_points #_pts #_team_score #_team_goals score_# goals_# pts_# ftag ag "
    "visitor_score visitor_points visitor_pts score2 score_b team2_score player2_score",
    "odds_home": "home_odds",
    "odds_draw": "draw_odds",
    "odds_away": "away_odds",
    "score": "final_score ft",
    "result": "ftr res outcome",
    "winner": "#_name #_team winning_team #_tie",
    "loser": "#_name #_team losing_team #_tie",
    "winner_score": "#_goals #_points #_pts winning_score w_score pts_w",
    "loser_score": "#_goals #_points #_pts losing_score l_score pts_l",
}
_ID_COLUMNS: Final = dict.fromkeys(("home", "away", "winner", "loser"), " #_id #_team_id")

FIELDS: Final = tuple(dict.fromkeys((*MatchEvent.__struct_fields__, *_SYNONYMS)))
"""An event's fields, and the columns from which some of them can be worked out."""


def plain(name: str) -> str:
    """A heading without its case, spaces and punctuation: "Home Team" is "hometeam"."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _headings(field: str) -> list[str]:
    others = _SYNONYMS.get(field, "") + _ID_COLUMNS.get(field, "")
    return [plain(name) for name in (field, *others.replace("#", field.split("_")[0]).split())]


_HEADINGS: Final = {field: _headings(field) for field in FIELDS}
_FIELD_BY_PLAIN_NAME: Final = {plain(field): field for field in FIELDS}


def field_name(name: str) -> str:
    """The field that a user means by `name`. Any other name is context, in snake case."""
    return _FIELD_BY_PLAIN_NAME.get(plain(name)) or re.sub(r"\W+", "_", name.casefold()).strip("_")


def _requested(source: Source) -> dict[str, str]:
    requested = {}
    for field, column in source.columns.items():
        if field_name(field) not in FIELDS and field_name(column) in FIELDS:
            field, column = column, field  # Given the other way round
        requested[field_name(field)] = column
    return requested


def locate(header: Sequence[str], source: Source) -> dict[str, int]:
    """The position of each field that `header` has."""
    positions = {plain(name): index for index, name in reversed(list(enumerate(header)))}
    requested = _requested(source)
    found = {
        field: header.index(column) if column in header else positions[plain(column)]
        for field, column in requested.items()
        if column and (column in header or (plain(column) and plain(column) in positions))
    }
    for field in FIELDS:
        free = (positions[name] for name in _HEADINGS[field] if name in positions)
        index = next((index for index in free if index not in found.values()), None)
        if field not in requested and index is not None:
            found[field] = index
    return found


def missing(header: Sequence[str], source: Source) -> list[str]:
    """The fields that every table needs and this header lacks."""
    found = locate(header, source).keys()
    lacking = [] if {"time", "date"} & {*found, *map(field_name, source.constants)} else ["time"]
    return (
        lacking if {"winner", "loser"} <= found else lacking + [s for s in ("home", "away") if s not in found]
    )


def name_columns(file: str, header: Sequence[str], source: Source) -> dict[str, int]:
    """The position of every field and of every other named column."""
    found = locate(header, source)
    requested = _requested(source)
    listed = ", ".join(name[:30] for name in header[:30] if name) or "none"
    for field, column in requested.items():
        if column and field not in found:
            raise FileError(f"{file} has no column {column!r} for {field}; its columns are {listed}")
    if lacking := missing(header, source):
        raise FileError(
            f"{file} has no column for {' or '.join(lacking)}; name it with --map {lacking[0]}=COLUMN. "
            f"Its columns are {listed}"
        )
    names = [plain(name) for name in header]
    for field, index in found.items():
        if names.count(names[index]) > 1 and not (field in requested and header.count(header[index]) == 1):
            raise FileError(f"{file} has two columns named {header[index]!r}; rename or remove one")

    used = set(found.values())
    for index, name in enumerate(map(field_name, header)):
        if name and name not in FIELDS and name not in requested and index not in used:
            found.setdefault(name, index)
    return found
