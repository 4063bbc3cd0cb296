"""Rating history: each team's strength at any time, judged by later results as well as earlier ones."""

from stream.analysis.history.fitting import fit, fit_leagues
from stream.analysis.history.ratings import History
from stream.analysis.history.settings import Convergence, Settings

__all__ = ["Convergence", "History", "Settings", "fit", "fit_leagues"]
