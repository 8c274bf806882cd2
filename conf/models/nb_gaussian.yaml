nb_gaussian:
  label: Gaussian NB
  simple: true
  estimator:
    _target_: sklearn.naive_bayes.GaussianNB
  grid:
    var_smoothing: [1.0e-9, 1.0e-6, 1.0e-3, 0.01, 0.1, 1.0]
  larger_is_simpler: [var_smoothing]
