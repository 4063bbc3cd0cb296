"""Title, top and relegation odds, and knockout brackets, by playing the rest of a season many times."""

from stream.analysis.season.bracket import BracketOdds, BracketOptions, EntrantOdds, bracket_odds
from stream.analysis.season.options import SeasonOptions
from stream.analysis.season.table import SeasonOdds, TeamOdds, season_odds

__all__ = [
    "BracketOdds",
    "BracketOptions",
    "EntrantOdds",
    "SeasonOdds",
    "SeasonOptions",
    "TeamOdds",
    "bracket_odds",
    "season_odds",
]
