mixed_nearly_always_best:
  says: The mixed kernel is nearly always the best kernel
  measure: share_best
  models: [svm_mixed, svm_gaussian, svm_sin, svm_polynomial]
  table: suite
  above: 0.75
mixed_beats_gaussian:
  says: On average, the mixed kernel beats the Gaussian
  measure: reading
  models: [svm_mixed, svm_gaussian]
  table: suite
  above: 0
searching_beta_helps:
  says: On average, searching β helps
  measure: reading
  models: [svm_mixed_tuned, svm_mixed]
  table: suite
  above: 0
