# @package _global_
# The default for your own table. What is null here, the table decides.
defaults:
  - override /models:
      - boosting
      - forest
      - svm_gaussian
      - svm_mixed
      - svr_gaussian
      - svr_mixed
      - logistic
      - ridge
      - blend
      - last_value
      - majority
      - mean
  - override /claims: null

task: null
for_either_task: true
scale_down: true

split:
  protocols: null
  folds: 4
  share_folds: true

search:
  metric: null

probes:
  eigenvalues: null
