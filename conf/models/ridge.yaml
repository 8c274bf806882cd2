ridge:
  label: Ridge regression
  simple: true
  estimator:
    _target_: sklearn.linear_model.Ridge
  grid:
    alpha: [0.001, 0.1, 1.0, 10.0, 100.0, 1000.0]
  larger_is_simpler: [alpha]
  cost: {fit: 0.002, cell: 3.0e-8}
