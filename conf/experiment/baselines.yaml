# @package _global_
# The classic classifiers, and what is commonly said of them.
defaults:
  - override /models:
      - logistic
      - svm_linear
      - nb_gaussian
      - nb_bernoulli
      - nb_multinomial
      - mlp
      - extra_trees
      - svm_gaussian
      - svm_sin
      - svm_mixed
      - svm_polynomial
      - majority
  - override /claims: baselines

name: baselines
show_times: true

probes:
  coefficients:
    families: {logistic: logistic}
  descent:
    model: logistic
    epochs: [10, 100, 1000, 10000]
  learning_curve:
    models: [nb_gaussian, nb_bernoulli, nb_multinomial, logistic, svm_linear]
    sizes: [12, 25, 50, 100, 200, 400, 800, 1600, 3200]
  repeated_feature:
    models: [nb_gaussian, logistic]
    most: 10
  text_length:
    models: [nb_bernoulli, nb_multinomial]
  grades:
    models: [logistic, majority]
