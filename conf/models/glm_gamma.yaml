glm_gamma:
  label: Gamma GLM
  simple: true
  estimator:
    _target_: sklearn.linear_model.GammaRegressor
    alpha: 0.0
    tol: 1.0e-8
    max_iter: 10000
  target_range: positive
