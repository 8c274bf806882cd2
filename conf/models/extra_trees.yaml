extra_trees:
  label: Extra trees
  estimator:
    _target_: sklearn.ensemble.ExtraTreesClassifier
    n_estimators: 100
  grid:
    min_samples_leaf: [1, 3]
  larger_is_simpler: [min_samples_leaf]
