logistic:
  label: Logistic regression
  simple: true
  estimator:
    _target_: sklearn.linear_model.LogisticRegression
    max_iter: 10000
  grid:
    C: ${powers:2,-5,10}
  quick_grid:
    C: ${powers:8,-2,2}
  cost: {fit: 0.003, entry: 4.0e-7, for_each_class: true}
