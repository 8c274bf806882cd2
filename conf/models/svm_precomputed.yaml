# Name your matrices with models.svm_precomputed.grid.gram=[a.npy,b.npy].
svm_precomputed:
  label: Precomputed SVM
  estimator:
    _target_: pipeline.svm.KernelSVC
    kernel: precomputed
  regressor: pipeline.svm.KernelSVR
  grid:
    C: ${powers:2,-5,10}
