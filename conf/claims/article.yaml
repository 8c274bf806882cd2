defaults:
  - kernels
  - _self_

# The article's four numbers. `where` places each in Table 2.
mixed_cv:
  says: CV accuracy at β = 0.5 is as published
  measure: published
  protocol: random
  models: [svm_mixed]
  column: cv_mean
  value: 0.803
  where: {beta: 0.5}
mixed_test:
  says: Test accuracy at β = 0.5 is as published
  measure: published
  protocol: random
  models: [svm_mixed]
  value: 0.831
  where: {beta: 0.5}
tuned_cv:
  says: CV accuracy at the best β is as published
  measure: published
  protocol: random
  models: [svm_mixed_tuned]
  column: cv_mean
  value: 0.805
  where: {beta: 0.4}
tuned_test:
  says: Test accuracy at the best β is as published
  measure: published
  protocol: random
  models: [svm_mixed_tuned]
  value: 0.834
  where: {beta: 0.4}
