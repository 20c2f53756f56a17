"""Quantile regression: linear, joint, on splines or boosted."""
