nb_multinomial:
  label: Multinomial NB
  simple: true
  estimator:
    _target_: sklearn.naive_bayes.MultinomialNB
  grid:
    alpha: [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0]
  larger_is_simpler: [alpha]
  features: counts
