"""Forecast hubs: a row for each quantile or sample, and the truth in another table."""
