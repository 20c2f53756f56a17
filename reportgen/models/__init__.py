"""Models that turn features into forecasts, and the ways to hold rows out."""
