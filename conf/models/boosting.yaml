boosting:
  label: Boosted trees
  estimator:
    _target_: pipeline.fitted.boosted_trees.BoostedClassifier  # by CatBoost
  regressor: pipeline.fitted.boosted_trees.BoostedRegressor
  features: trees
  grid:
    max_iter: [10, 20, 35, 50, 70, 100, 140, 200, 280, 400]
  cost: {fit: 1.5e-4, column: 4.0e-6, cell: 2.5e-9, for_each: max_iter, for_each_class: true}
