# An optimisation campaign on simulated data: each round is predicted from the earlier ones.
title: Campaign on simulated reactions
datasets:
  reactions:
    path: data/simulated_campaign.csv
    target: Yield (%)
    features: [Temperature (°C), Loading (mol%), Solvent]
    order: Round
    candidates: data/simulated_candidates.csv
    goal: maximize
models:
  matern:
    kind: gp
  smooth:
    kind: gp
    kernel: rbf
validation:
  method: forward
