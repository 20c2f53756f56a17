# Quantile models for simulated data whose scatter widens, beside one that assumes it does not.
title: Simulated crystal growth
datasets:
  crystals:
    path: data/simulated_crystals.csv
    target: Crystal size (µm)
models:
  lines:
    kind: quantile
    method: noncrossing
  constant-noise:
    kind: estimator
    class: sklearn.linear_model.BayesianRidge
