# A good model, an over-confident one, a biased one and a quantile fan, on simulated data.
title: Demo on simulated lab data
notes: All data in this report is simulated.

datasets:
  reactions:
    path: data/simulated_reactions.csv
    target: Yield (%)
    features: [Temperature (°C), Loading (mol%), Solvent]
  crystals:
    path: data/simulated_crystals.csv
    target: Crystal size (µm)

models:
  matern:
    kind: gp
    datasets: [reactions]
  surrogate:
    kind: predictions
    datasets: [reactions]
    mean: surrogate_mean
    std: surrogate_sd
  literature:
    kind: predictions
    datasets: [reactions]
    mean: literature_mean
    std: literature_sd
  fan:
    kind: quantile
    datasets: [crystals]
