"""Tuning: fits a model's numbers to past matches, and can choose its likelihood and kernels too."""

from stream.analysis.tuning.tuner import Fit, Tuned, TuneOptions, tune

__all__ = ["Fit", "TuneOptions", "Tuned", "tune"]
