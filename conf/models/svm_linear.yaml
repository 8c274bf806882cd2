svm_linear:
  label: Linear SVC
  simple: true
  estimator:
    _target_: sklearn.svm.LinearSVC
    dual: false
    max_iter: 10000
  grid:
    C: ${powers:2,-5,10}
