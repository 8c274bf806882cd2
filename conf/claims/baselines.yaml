nb_worse_than_logistic:
  says: Logistic regression beats naive Bayes
  measure: difference
  models: [logistic, nb_gaussian]
  above: 0
nb_worse_than_linear_svc:
  says: Linear SVC beats naive Bayes
  measure: difference
  models: [svm_linear, nb_gaussian]
  above: 0
nb_faster_than_logistic:
  says: Naive Bayes trains faster than logistic regression (times)
  measure: ratio
  models: [logistic, nb_gaussian]
  table: timings
  column: fit_seconds
  above: 1
nb_faster_than_linear_svc:
  says: Naive Bayes trains faster than linear SVC (times)
  measure: ratio
  models: [svm_linear, nb_gaussian]
  table: timings
  column: fit_seconds
  above: 1
nb_on_few_rows:
  says: On the fewest rows, naive Bayes beats logistic regression
  measure: reading
  models: [nb_gaussian, logistic]
  table: learning_curve
  where: {rows: min}
  above: 0
nb_counts_twice:
  says: Naive Bayes counts a repeated feature twice (weight)
  measure: reading
  models: [nb_gaussian]
  table: repeated_feature
  column: weight
  where: {copies: 2}
  above: 1.9
  below: 2.1
logistic_ignores_copies:
  says: Copies of a feature hardly move logistic regression (weight)
  measure: reading
  models: [logistic]
  table: repeated_feature
  column: weight
  where: {copies: max}
  above: 0.8
  below: 1.25
alpha_bernoulli:
  says: α matters little to Bernoulli NB (range of CV scores)
  measure: range
  models: [nb_bernoulli]
  table: grid
  column: cv_mean
  below: 0.01
alpha_multinomial:
  says: α matters little to multinomial NB (range of CV scores)
  measure: range
  models: [nb_multinomial]
  table: grid
  column: cv_mean
  below: 0.01
multinomial_on_long_texts:
  says: Multinomial NB beats Bernoulli NB on longer texts
  measure: reading
  models: [nb_multinomial, nb_bernoulli]
  table: text_length
  where: {texts: longer}
  above: 0
descent_reaches_optimum:
  says: Gradient descent reaches the optimum of the log loss (gap)
  measure: reading
  models: [logistic]
  table: descent
  column: loss_gap
  where: {epoch: max}
  below: 1.0e-4
