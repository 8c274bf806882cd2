# @package _global_
# The target as a number: least squares, GLMs, gradient descent and SVR.
defaults:
  - override /models:
      - least_squares
      - least_squares_single
      - least_squares_pca
      - glm_gaussian
      - glm_poisson
      - glm_gamma
      - network
      - svr_gaussian
      - svr_sin
      - svr_mixed
      - boosting
      - forest
      - mean
  - override /claims: regression

name: regression
task: regression
show_times: true

data:
  threshold: null

search:
  metric: neg_root_mean_squared_error

probes:
  coefficients:
    families:
      least_squares_single: best_single
      least_squares: least_squares
      glm_gaussian: gaussian
      glm_poisson: poisson
      glm_gamma: gamma
  descent:
    model: network
    epochs: [300, 1000, 3000, 10000]
