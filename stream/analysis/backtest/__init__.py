"""Backtests: how well models would have forecast matches whose results are now known."""

from stream.analysis.backtest.report import Comparison, ModelReport, Report
from stream.analysis.backtest.running import Backtest, Method, backtest

__all__ = ["Backtest", "Comparison", "Method", "ModelReport", "Report", "backtest"]
