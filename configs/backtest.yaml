title: Weekly backtest on simulated sales
datasets:
  sales:
    path: data/simulated_backtest.csv
    target: Sales
    series: Shop
    order: Week
    horizon: Weeks ahead
    baseline: simple
models:
  planner:
    kind: predictions
    mean: planner
    std: planner_sd
  simple:
    kind: predictions
    mean: simple
    std: simple_sd
