# The feature is chosen within each fold. On the red wines it is alcohol.
least_squares_single:
  label: Least squares (one feature)
  simple: true
  estimator:
    _target_: sklearn.pipeline.make_pipeline
    _args_:
      - _target_: sklearn.feature_selection.SelectKBest
        score_func: {_target_: hydra.utils.get_method, path: sklearn.feature_selection.f_regression}
        k: 1
      - _target_: sklearn.linear_model.LinearRegression
