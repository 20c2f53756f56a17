"""A forecast is a predictive distribution for each row, in any of several forms."""

from reportgen.forecasts.base import Forecast
from reportgen.forecasts.bounded import BoundedForecast, within
from reportgen.forecasts.distribution import WarpedForecast
from reportgen.forecasts.normal import NormalForecast
from reportgen.forecasts.parametric import ParametricForecast
from reportgen.forecasts.quantiles import QuantileForecast
from reportgen.forecasts.reshaped import ReshapedForecast
from reportgen.forecasts.samples import SampleForecast
from reportgen.forecasts.transformed import TransformedForecast

__all__ = [
    "BoundedForecast",
    "Forecast",
    "NormalForecast",
    "ParametricForecast",
    "QuantileForecast",
    "ReshapedForecast",
    "SampleForecast",
    "TransformedForecast",
    "WarpedForecast",
    "within",
]
