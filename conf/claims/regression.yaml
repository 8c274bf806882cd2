descent_same_r2:
  says: Gradient descent ends at the R² of least squares
  measure: reading
  models: [network]
  table: descent
  column: r2_gap
  where: {epoch: max}
  above: -0.01
  below: 0.01
descent_same_line:
  says: Gradient descent ends at the same line (distance)
  measure: reading
  models: [network]
  table: descent
  column: distance
  where: {epoch: max}
  below: 0.05
descent_costs_more:
  says: Gradient descent costs far more (times)
  measure: ratio
  models: [network, least_squares]
  table: timings
  column: fit_seconds
  above: 10
pca_helps:
  says: PCA first beats plain least squares
  measure: difference
  models: [least_squares_pca, least_squares]
  above: 0
gaussian_glm_is_least_squares:
  says: The Gaussian GLM has the R² of least squares
  measure: reading
  models: [glm_gaussian, least_squares]
  column: test_r2
  above: -0.001
  below: 0.001
mixed_beats_gaussian:
  says: The mixed kernel beats the Gaussian in SVR
  measure: difference
  models: [svr_mixed, svr_gaussian]
  above: 0
