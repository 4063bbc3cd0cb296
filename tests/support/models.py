"""Models that between them use every likelihood, kernel and option, and matches that use every field."""

import random

from stream.events.decoding import EventDecoder
from stream.files import frames
from stream.models import columns, config
from tests.support.driver import match

KERNELS = {
    "constant": {"type": "constant", "sd": 0.7},
    "piecewise": {"type": "piecewise", "sd": 0.7, "jumps": ["2024-01-10", "2024-09-01", "2026-01-01"]},
    "season": {"type": "season", "sd": 0.7, "carry": 0.6},
    "wiener": {"type": "wiener", "sd": 0.5, "drift": 0.4},
    "affine": {"type": "affine", "sd": 0.5, "slope": 0.3},
    "matern12": {"type": "matern12", "sd": 0.7, "years": 0.8},
    "matern32": {"type": "matern32", "sd": 0.7, "years": 0.8},
    "matern52": {"type": "matern52", "sd": 0.7, "years": 0.8},
    "periodic": {"type": "periodic", "sd": 0.7, "period": 0.9, "years": 3.0},
}
LIKELIHOODS = ("probit", "logit", "gaussian", "poisson", "skellam")


def term(name, *kernels, **keys):
    return {"name": name, "kernels": list(kernels), **keys}


def filter_model(*terms, **keys):
    return {"type": "filter", "terms": list(terms) or [term("skill", KERNELS["matern12"])], **keys}


def spec_of(model):
    return config.from_dict({"model": model}).model


_SMALL = {"type": "constant", "sd": 0.1}
EVERY_OPTION = filter_model(
    term("skill", KERNELS["wiener"], KERNELS["matern52"], mean=0.1),
    term("surface", KERNELS["matern12"], field="surface", each=["clay", "grass"]),
    term("own ground", _SMALL, feature="home"),
    term("pace", _SMALL, affects="pace"),
    term("rivalry", KERNELS["matern32"], per="pair"),
    term("level", _SMALL, per="league", affects="pace", mean=2.5),
    term("altitude", _SMALL, per="league", field="altitude"),
    *(
        term(feature, _SMALL, per="league", feature=feature)
        for feature in ("home", "experience", "debut", "absence", "short_rest", "injury")
    ),
    term("stakes", _SMALL, per="league", feature="stakes", places=[1, -2], mean=0.5),
    likelihood="gaussian",
    total_noise=1.5,
    margin_cap=5,
    winner_bonus=0.2,
    surprise_cap=4,
    retired_weight=0.5,
    draw_margin=0.4,
    draw_prior=2,
    flukes=0.02,
    sharpness=1.1,
    sharpening=0.2,
    odds={"scale": 0.5, "noise": 0.3},
    newcomers={
        "offset": -1,
        "prior": 5,
        "matching": 0.5,
        "doubt": 1,
        "certainty": 0.5,
        "absent_days": 30,
        "pull": 0.3,
    },
    practice={"gain": 0.1, "matches": 5, "ageing": 0.01},
    occasions=[{"field": "surface", "values": ["grass"], "sharpness": 1.2, "weight": 0.7}],
)
EVERY_ELO_OPTION = {
    "type": "elo",
    "home_advantage": 50,
    "home_k": 2,
    "momentum": 0.3,
    "margin_of_victory": True,
    "autocorrelation": 2.2,
    "reversion": 0.3,
    "draw_margin": 60,
    "batch": "week",
}
MODELS = {
    **{name: {"preset": name} for name in config.preset_names()},
    **{name: filter_model(likelihood=name, draw_margin=0.3) for name in LIKELIHOODS},
    **{name: filter_model(term("skill", kernel)) for name, kernel in KERNELS.items()},
    "every-option": EVERY_OPTION,
    "every-elo-option": EVERY_ELO_OPTION,
}


def varied_events(count, seed=0, leagues=("x",), players=True):
    """In order, with shared times, newcomers, missing scores, unrated matches and lists of players."""
    chance, events, day = random.Random(seed), [], 0.0
    for number in range(count):
        day += chance.choice([0, 0, 0.25, 1, 3, 40])
        teams = chance.sample(["Ä", "b", "C", "d", *(f"t{n}" for n in range(2 + number // 8))], 4)
        score = chance.randrange(5), chance.randrange(4)
        event = match(f"m{number:05}", day, *teams[:2], score, league=chance.choice(leagues))
        event |= {"season": str(int(day // 150)), "surface": chance.choice(["clay", "Grass", "hard", None])}
        extras = [
            {"neutral": True, "altitude": chance.uniform(0, 2)},
            {"home_score": None, "away_score": None, "winner": chance.choice(["home", "away", "draw"])},
            {"finish": chance.choice(["retired", "walkover", "shootout"]), "winner": "away"},
            {"home_score": None, "away_score": None, "status": "scheduled"},
            {"odds_home": chance.uniform(1.1, 5), "odds_draw": 3.4, "odds_away": chance.uniform(1.1, 5)},
            {"away_rating": 1400, "season": None, "best_of": 5},
            {"home": {teams[2]: 0.5, teams[0]: 1.5}, "away": [teams[3], teams[1]]} if players else {},
        ]
        events.append(event | chance.choice(extras + [{}] * 7))
    return events


def decoded(events, fields=()):
    return list(map(EventDecoder(frozenset(fields)).convert, events))


def frame_of(events, fields=()):
    return frames.from_matches(decoded(events, fields), fields)


def columns_of(events, spec):
    return columns.from_frame(frame_of(events, spec.fields))
