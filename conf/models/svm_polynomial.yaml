svm_polynomial:
  label: Polynomial SVM
  estimator:
    _target_: pipeline.svm.KernelSVC
    kernel: {_target_: pipeline.svm.Polynomial}
  grid:
    C: ${powers:2,-5,10}
    degree: [2, 3, 4]
