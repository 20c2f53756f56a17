"""A forecast is a predictive distribution for each row, in one of three forms."""

from reportgen.forecasts.base import Forecast
from reportgen.forecasts.normal import NormalForecast
from reportgen.forecasts.quantiles import QuantileForecast
from reportgen.forecasts.samples import SampleForecast

__all__ = ["Forecast", "NormalForecast", "QuantileForecast", "SampleForecast"]
