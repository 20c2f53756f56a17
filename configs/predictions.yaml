# Forecasts that were made elsewhere, in three forms. The data is simulated.
title: Simulated demand forecasts
datasets:
  demand:
    path: data/simulated_demand.csv
    target: Demand
    order: Date
models:
  deciles:
    kind: predictions
    quantiles: {0.1: p10, 0.5: p50, 0.9: p90}
  range:
    kind: predictions
    interval: {lower: lower, upper: upper, level: 0.8}
  ensemble:
    kind: predictions
    samples: [m1, m2, m3, m4, m5, m6, m7, m8]
