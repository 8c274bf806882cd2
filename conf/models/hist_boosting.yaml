hist_boosting:
  label: Histogram boosting
  estimator:
    _target_: sklearn.ensemble.HistGradientBoostingClassifier
    early_stopping: false  # the grid chooses the number of trees
    min_samples_leaf: 10
    max_features: 0.5
    l2_regularization: 3.0
  regressor: sklearn.ensemble.HistGradientBoostingRegressor
  features: trees
  grid:
    max_iter: [10, 20, 35, 50, 70, 100, 140, 200, 300, 450]
    max_leaf_nodes: [5, 31]
  quick_grid:
    max_iter: [10, 20, 35, 50, 70, 100, 140]
    max_leaf_nodes: [31]
  cost: {fit: 4.5e-4, column: 2.0e-5, cell: 4.5e-9, for_each: max_iter, for_each_class: true}
