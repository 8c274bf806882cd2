mean:
  label: Mean
  estimator:
    _target_: sklearn.dummy.DummyRegressor
  cost: {fit: 0.003, entry: 2.0e-7}
