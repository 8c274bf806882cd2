least_squares:
  label: Least squares
  simple: true
  estimator:
    _target_: sklearn.linear_model.LinearRegression
