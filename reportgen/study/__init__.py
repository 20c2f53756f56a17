"""Puts models and analysis together: from a config's datasets to their evaluations."""
