svr_sin:
  label: Sin SVR
  estimator:
    _target_: pipeline.svm.KernelSVR
    kernel: {_target_: pipeline.svm.Sin}
  grid:
    C: ${powers:2,-5,10}
    sigma: ${powers:4,-1,3}
