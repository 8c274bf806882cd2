# This kernel is smoother at small sigma, unlike the Gaussian.
svm_sin:
  label: Sin SVM
  estimator:
    _target_: pipeline.svm.KernelSVC
    kernel: {_target_: pipeline.svm.Sin}
  grid:
    C: ${powers:2,-5,10}
    sigma: ${powers:2,-5,10}
