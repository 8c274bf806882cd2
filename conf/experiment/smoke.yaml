# @package _global_
# A study of a few seconds, to see that everything works.
defaults:
  - override /models:
      - svm_mixed
      - svm_gaussian
      - logistic
      - majority

name: smoke
split:
  repeats: 2

models:
  svm_mixed:
    grid: {C: [1.0, 4.0], sigma: [1.0, 4.0]}
  svm_gaussian:
    grid: {C: [1.0, 4.0], sigma: [1.0, 4.0]}
  logistic:
    grid: {C: [0.25, 4.0]}
