glm_poisson:
  label: Poisson GLM
  simple: true
  estimator:
    _target_: sklearn.linear_model.PoissonRegressor
    alpha: 0.0
    tol: 1.0e-8
    max_iter: 10000
  target_range: non_negative
