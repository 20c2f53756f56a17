"""Corrections that are learnt from a forecast's errors on some rows and applied to others."""

from reportgen.corrections.correction import Correction, calibrated_columns
from reportgen.corrections.learning import cross_correct, learn, try_correction

__all__ = ["Correction", "calibrated_columns", "cross_correct", "learn", "try_correction"]
