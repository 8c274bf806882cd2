mixed_beats_gaussian:
  says: The mixed kernel beats the Gaussian
  measure: difference
  models: [svm_mixed, svm_gaussian]
  above: 0
mixed_beats_sin:
  says: The mixed kernel beats the sin kernel
  measure: difference
  models: [svm_mixed, svm_sin]
  above: 0
searching_beta_helps:
  says: Searching β helps
  measure: difference
  models: [svm_mixed_tuned, svm_mixed]
  above: 0
grids_alike:
  says: The grids at β = 0.4, 0.5 and 0.6 look alike (correlation)
  measure: likeness
  models: [svm_mixed_tuned]
  where: {beta: [0.4, 0.5, 0.6]}
  above: 0.9
