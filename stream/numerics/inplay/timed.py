"""Sports played against a clock. Goals to come are Poisson counts; a margin in points is Brownian motion.

The sides score at `pace` times e^gap and e^−gap a match, with the gap set so that kick-off gives about
the pre-match chances. A weight on each outcome makes that exact, and fades as the match is played.
"""

import math
from typing import Final, NamedTuple, TypeAlias

from stream.numerics.inplay import anchor, clock, races
from stream.numerics.inplay.anchor import TINY
from stream.numerics.inplay.layout import (
    AWAY_KICKS,
    AWAY_RED,
    AWAY_SCORE,
    AWAY_SHOOTOUT,
    DOUBT,
    DRAW,
    FORMAT_ONLY,
    GOALS,
    HEAD_START,
    HOME_KICKS,
    HOME_RED,
    HOME_SCORE,
    HOME_SHOOTOUT,
    OPENED,
    OPENING,
    OVERTIME,
    PLAY_ON,
    SETS,
    PerSnapshot,
)
from stream.numerics.inplay.races import Split
from stream.numerics.inplay.recognition import likeliest
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import (
    EXPECTED_AWAY,
    EXPECTED_HOME,
    MARGIN,
    P_AWAY,
    P_DRAW,
    P_HOME,
    Floats,
    Record,
    Records,
)
from stream.numerics.rating import CHANCE_STEPS, POINT_STEPS, rounded

Outlook: TypeAlias = tuple[int, bool, float, float, float, float, float, float, float, float]
"""The format's index, and whether play is still within what an ordinary match has; the three
chances, and the home side's of going through; the expected margin, home and away scores; the progress."""

_LEAST_PACE: Final = 0.05
_MOST_RED_CARDS: Final = 4.0
_MOST_DOUBT_IN_GOALS: Final = 0.2  # Doubt moves Poisson rates without widening them, so much would mislead


class Play(NamedTuple):
    """Each side's score in a whole match at the present rate, and the variances of the margin in points."""

    home: float
    away: float
    gap: float
    luck: float
    doubt: float


@PerSnapshot
def outlook(formats: Records, situation: Floats) -> Outlook:
    """In the likeliest of `formats`. If that is played in sets, only its index counts."""
    index = likeliest(formats, situation) if len(formats) > 1 else 0
    sport = formats[index]
    if sport.scoring == SETS or situation[OPENED] == FORMAT_ONLY:
        return index, False, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    kept = situation[OPENING:]
    if situation[OPENED] != index:
        _kick_off(sport, situation, anchor.usual_spread(sport, situation, len(formats) > 1), kept)
        situation[OPENED] = index
    opening, weights = Play(kept[0], kept[1], kept[2], kept[3], kept[4]), (kept[5], kept[6], kept[7])
    moment = clock.locate(sport, situation, opening.home + opening.away)
    fading = moment.left if moment.stage == clock.REGULATION else 0.0
    lead = situation[HOME_SCORE] - situation[AWAY_SCORE] + situation[HEAD_START]
    lead = math.copysign(math.ceil(abs(lead)), lead)
    play = _adjusted(sport, situation, opening, 1 - fading, lead)
    chances, level_through = _chances(sport, situation, play, moment, lead)

    if moment.stage == clock.REGULATION:
        chances = _weighted(chances, _after_level(sport, play), weights, fading)
    home, draw, away = anchor.published(*chances)
    through = anchor.published(home + draw * level_through, 0.0, away + draw * (1 - level_through))[0]
    ordinary = moment.stage <= (clock.EXTRA if sport.level == OVERTIME else clock.REGULATION)

    # Whatever the belief's own scores had over the opening rates fades with the weights.
    home_rest, away_rest = play.home * moment.left, play.away * moment.left
    margin = home_rest - away_rest + (situation[MARGIN] - opening.home + opening.away) * fading
    home_rest = max(home_rest + (situation[EXPECTED_HOME] - opening.home) * fading, 0.0)
    away_rest = max(away_rest + (situation[EXPECTED_AWAY] - opening.away) * fading, 0.0)
    return (
        index,
        bool(ordinary),
        home,
        draw,
        away,
        through,
        rounded(situation[HOME_SCORE] - situation[AWAY_SCORE] + margin, POINT_STEPS),
        rounded(situation[HOME_SCORE] + home_rest, POINT_STEPS),
        rounded(situation[AWAY_SCORE] + away_rest, POINT_STEPS),
        rounded(moment.progress, CHANCE_STEPS / 100),
    )


@helper
def _kick_off(sport: Record, belief: Floats, spread: float, out: Floats) -> None:
    """Writes the opening `Play`, and then the weights on a home win, a level score and an away win."""
    pace = anchor.usual_total(sport, belief) / 2
    if belief[EXPECTED_HOME] * belief[EXPECTED_AWAY] > 0:
        pace = math.sqrt(belief[EXPECTED_HOME] * belief[EXPECTED_AWAY])
    pace = max(pace, _LEAST_PACE)
    luck = spread * spread
    variance = 2 * pace if sport.scoring == GOALS else luck * (1 + belief[DOUBT])
    wanted = anchor.edge(belief[P_HOME], belief[P_AWAY])
    gap = anchor.bounded(wanted * math.sqrt(variance) / (2 * pace))
    for _ in range(anchor.CORRECTIONS + 1):
        advantage = math.exp(gap)
        play = Play(pace * advantage, pace / advantage, gap, luck, luck * belief[DOUBT])
        home, level, away = _split(sport, play, 1.0, 0.0)
        home_later, _, away_later = _after_level(sport, play)
        home, away = home + level * home_later, away + level * away_later
        gap = anchor.corrected(gap, wanted, home, away)
    out[0], out[1], out[2], out[3], out[4] = play
    out[5], out[6] = belief[P_HOME] / (home + TINY), belief[P_DRAW] / (level + TINY)
    out[7] = belief[P_AWAY] / (away + TINY)


@inlined
def _weighted(chances: Split, after_level: Split, weights: Split, fading: float) -> Split:
    home, level, away = chances
    return (
        (home + level * after_level[0]) * (1 - fading + weights[0] * fading),
        level * (after_level[1] * (1 - fading) + weights[1] * fading),
        (away + level * after_level[2]) * (1 - fading + weights[2] * fading),
    )


@inlined
def _adjusted(sport: Record, situation: Floats, opening: Play, played: float, lead: float) -> Play:
    """The rates from here on, given what play has shown of the gap, the lead and the sendings-off."""
    surprise = situation[HOME_SCORE] - situation[AWAY_SCORE] - (opening.home - opening.away) * played
    doubt = min(situation[DOUBT], _MOST_DOUBT_IN_GOALS) if sport.scoring == GOALS else situation[DOUBT]
    unlearned = 1 / (1 + doubt * played)
    learned = doubt * unlearned * surprise / (opening.home + opening.away)
    home = anchor.bounded(learned + sport.gap_growth * played * opening.gap)
    away = -home
    if lead == 0:
        home, away = home - sport.level_caution * played, away - sport.level_caution * played
    else:
        home += sport.leading if lead > 0 else sport.trailing
        away += sport.trailing if lead > 0 else sport.leading
    extra_players = min(max(situation[AWAY_RED] - situation[HOME_RED], -_MOST_RED_CARDS), _MOST_RED_CARDS)
    home += abs(extra_players) * (sport.extra_player if extra_players > 0 else sport.short_handed)
    away += abs(extra_players) * (sport.short_handed if extra_players > 0 else sport.extra_player)
    home_rate, away_rate = opening.home * math.exp(home), opening.away * math.exp(away)
    return Play(
        home_rate, away_rate, opening.gap + (home - away) / 2, opening.luck, opening.doubt * unlearned
    )


@inlined
def _chances(
    sport: Record, situation: Floats, play: Play, moment: clock.Moment, lead: float
) -> tuple[Split, float]:
    """How this stage ends, and the home side's chance of going through from a draw."""
    if moment.stage == clock.REGULATION:
        home, level, _ = _overtime(sport, play) if sport.level == DRAW else (0.0, 1.0, 0.0)
        return _split(sport, play, moment.left, lead), home + level / 2
    if moment.stage == clock.SHOOT_OUT:
        ahead = int(situation[HOME_SHOOTOUT] - situation[AWAY_SHOOTOUT])
        taken = int(situation[HOME_KICKS]), int(situation[AWAY_KICKS])
        # Some feeds add the kicks to the score, which must then not settle the match.
        chances = races.settled(0.0 if taken[0] + taken[1] else lead)
        return chances, races.shoot_out(sport.kicks, sport.conversion, ahead, taken[0], taken[1])
    home, level, away = _extra_split(sport, play, moment.left, lead)
    if sport.level != PLAY_ON:
        return (home, level, away), 0.5
    home_later, _, away_later = _after_level(sport, play)
    return (home + level * home_later, 0.0, away + level * away_later), 0.5


@helper
def _split(sport: Record, play: Play, share: float, lead: float) -> Split:
    if sport.scoring == GOALS:
        return races.poisson_split(lead, play.home * share, play.away * share)
    return races.normal_split(
        lead + (play.home - play.away) * share, (play.luck + play.doubt * share) * share
    )


@helper
def _extra_split(sport: Record, play: Play, share: float, lead: float) -> Split:
    if not sport.sudden_death:
        return _split(sport, play, share, lead)
    if lead != 0:
        return races.settled(lead)
    level = math.exp(-(play.home + play.away) * share)
    first = play.home / (play.home + play.away)
    return (1 - level) * first, level, (1 - level) * (1 - first)


@helper
def _overtime(sport: Record, play: Play) -> Split:
    """How all of overtime ends, from level."""
    minutes = sport.overtime_periods * sport.overtime_minutes
    minutes += (sport.overtime_periods - 1) * sport.added_minutes + sport.final_added_minutes / 2
    return _extra_split(sport, play, clock.overtime_share(sport, minutes) * (sport.overtime_periods > 0), 0.0)


@helper
def _after_level(sport: Record, play: Play) -> Split:
    """The result of an ordinary match that is level after regulation time."""
    if sport.level == DRAW:
        return 0.0, 1.0, 0.0
    home, level, away = _overtime(sport, play)
    if sport.level == OVERTIME:
        return home, level, away
    share = (home + TINY) / (home + away + 2 * TINY)
    return share, 0.0, 1 - share
