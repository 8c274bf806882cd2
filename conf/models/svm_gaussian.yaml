svm_gaussian:
  label: Gaussian SVM
  estimator:
    _target_: pipeline.svm.KernelSVC
    kernel: {_target_: pipeline.svm.Gaussian}
  grid:
    C: ${powers:2,-5,10}
    sigma: ${powers:2,-5,10}
  larger_is_simpler: [sigma]
  quick_grid:
    C: ${powers:2,-2,7}
    sigma: ${powers:2,0,5}
  cost: {fit: 0.001, pair: 1.5e-8}
