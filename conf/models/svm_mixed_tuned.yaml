svm_mixed_tuned:
  label: Mixed SVM (tuned β)
  estimator:
    _target_: pipeline.svm.KernelSVC
    kernel: {_target_: pipeline.svm.Mixed}
  grid:
    C: ${powers:2,-5,10}
    sigma: ${powers:2,-5,10}
    beta: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  larger_is_simpler: [sigma]
  breakdown: beta
