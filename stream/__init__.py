"""Live sports ratings and forecasts. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream.api.analyses import backtest, history, rate, tune
    from stream.api.model import Model
    from stream.events.errors import BadEvent, ConfigError, SkillstreamError
    from stream.events.outputs import Alert, Chances, Forecast, Rating
    from stream.files.source import Source

__all__ = [
    "Alert",
    "BadEvent",
    "Chances",
    "ConfigError",
    "Forecast",
    "Model",
    "Rating",
    "SkillstreamError",
    "Source",
    "backtest",
    "history",
    "rate",
    "tune",
]

_HOMES = {
    "Model": "api.model",
    "Source": "files.source",
    **dict.fromkeys(("backtest", "history", "rate", "tune"), "api.analyses"),
    **dict.fromkeys(("BadEvent", "ConfigError", "SkillstreamError"), "events.errors"),
    **dict.fromkeys(("Alert", "Chances", "Forecast", "Rating"), "events.outputs"),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'stream' has no attribute {name!r}")
    return getattr(import_module(f"stream.{_HOMES[name]}"), name)
