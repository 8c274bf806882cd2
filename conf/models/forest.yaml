forest:
  label: Random forest
  estimator:
    _target_: sklearn.ensemble.RandomForestClassifier
    n_estimators: 100
  regressor: sklearn.ensemble.RandomForestRegressor
  features: trees
  grid:
    min_samples_leaf: [2]
    max_features: [0.33]
  larger_is_simpler: [min_samples_leaf]
  cost: {fit: 0.06, entry: 2.0e-5}
