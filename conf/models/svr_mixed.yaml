svr_mixed:
  label: Mixed SVR
  estimator:
    _target_: pipeline.svm.KernelSVR
    kernel: {_target_: pipeline.svm.Mixed}
  grid:
    C: ${powers:2,-5,10}
    sigma: ${powers:2,-2,6}
  larger_is_simpler: [sigma]
  quick_grid:
    C: ${powers:2,-2,7}
    sigma: ${powers:2,0,4}
  cost: {fit: 0.002, pair: 3.0e-8}
