# @package _global_
# The published study of the mixed kernel, beside classic baselines.
defaults:
  - override /models:
      - svm_mixed
      - svm_gaussian
      - svm_sin
      - svm_mixed_tuned
      - svm_polynomial
      - svm_linear
      - logistic
      - nb_gaussian
      - nb_bernoulli
      - nb_multinomial
      - majority
  - override /claims: article

name: article
split:
  repeats: 10
  protocols: [random, grouped]

article:
  kernels: [svm_mixed, svm_gaussian, svm_sin]
  searched: svm_mixed_tuned
  panel: [0.4, 0.5, 0.6]

# A published value is shown only while the study matches this.
published:
  data_hash: 990192c722916124eca355e77334e5ac893beba4ad6850517c31b87ab4fe3c95  # the red wines at threshold 6
  split: {folds: 5, test_size: 0.2}
  search: {method: grid, metric: accuracy}
  models:
    svm_mixed:
      estimator: &mixed
        _target_: pipeline.svm.KernelSVC
        kernel: {_target_: pipeline.svm.Mixed}
      features: scaled
      grid:
        C: ${powers:2,-5,10}
        sigma: ${powers:2,-5,10}
        beta: [0.5]
    svm_mixed_tuned:
      estimator: *mixed
      features: scaled
      grid:
        C: ${powers:2,-5,10}
        sigma: ${powers:2,-5,10}
        beta: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
