glm_gaussian:
  label: Gaussian GLM
  simple: true
  estimator:
    _target_: sklearn.linear_model.TweedieRegressor
    power: 0
    alpha: 0.0
    tol: 1.0e-8
    max_iter: 10000
