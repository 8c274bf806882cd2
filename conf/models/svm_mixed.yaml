svm_mixed:
  label: Mixed SVM
  estimator:
    _target_: pipeline.svm.KernelSVC
    kernel: {_target_: pipeline.svm.Mixed}
  grid:
    C: ${powers:2,-5,10}
    sigma: ${powers:2,-5,10}
    beta: [0.5]
  larger_is_simpler: [sigma]
  quick_grid:
    C: ${powers:2,-2,7}
    sigma: ${powers:2,0,5}
  cost: {fit: 0.001, pair: 1.5e-8}
