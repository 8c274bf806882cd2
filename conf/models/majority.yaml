majority:
  label: Majority class
  estimator:
    _target_: sklearn.dummy.DummyClassifier
  cost: {fit: 0.003, entry: 2.0e-7}
