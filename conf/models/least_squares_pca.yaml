least_squares_pca:
  label: Least squares after PCA
  simple: true
  estimator:
    _target_: sklearn.linear_model.LinearRegression
  grid:
    pca: [0.5, 0.7, 0.8, 0.9, 0.95, 0.99]  # shares of the variance
