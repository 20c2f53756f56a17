"""Scores, checks, verdicts, actions and comparisons: arrays in, frozen results out."""
