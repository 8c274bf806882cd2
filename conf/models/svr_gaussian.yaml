svr_gaussian:
  label: Gaussian SVR
  estimator:
    _target_: pipeline.svm.KernelSVR
    kernel: {_target_: pipeline.svm.Gaussian}
  grid:
    C: [0.25, 1.0, 4.0]
    sigma: [1.0, 2.0, 4.0, 8.0, 16.0]
  larger_is_simpler: [sigma]
  quick_grid:
    C: [1.0, 4.0]
    sigma: [2.0, 4.0, 8.0]
  cost: {fit: 0.002, pair: 1.8e-8}
