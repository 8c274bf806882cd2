# @package _global_
# The kernels and main baselines over many small public sets. These are not the paper's 24.
defaults:
  - override /models:
      - svm_mixed
      - svm_mixed_tuned
      - svm_gaussian
      - svm_sin
      - svm_polynomial
      - svm_linear
      - logistic
      - nb_gaussian
      - boosting
      - forest
  - override /claims: suite

name: suite
split:
  repeats: 5

probes:
  importance: null
  eigenvalues: null

suite:
  sets:
    - wine_red
    - pima
    - tic_tac_toe
    - german_credit
    - haberman
    - wisconsin
    - breast_cancer
    - ionosphere
    - sonar
    - glass
    - balance_scale
    - iris
    - cultivars
  add: []  # more names, UCI ids, or entries such as {path: loans.csv, target: default}
