name: study
task: classification
data:
  separator: null
  decimal: null
  encoding: null
  header: null
  sheet: null
  day_first: null
  missing: null
  source: frame
  name: null
  credit: null
  files: {}
  loader: null
  path: null
  id: null
  color: null
  refresh: false
  timeout: 30.0
  api_url: null
  target: label
  threshold: null
  positive: null
  min_class_rows: 0
  sample: null
  group: null
  drop: []
  numbers: []
  categories: []
  text: []
models:
  svm_mixed:
    estimator:
      _target_: pipeline.svm.KernelSVC
      kernel:
        _target_: pipeline.svm.Mixed
    label: Mixed SVM
    features: scaled
    grid:
      C:
      - 1
      - 4
      sigma:
      - 1
      - 4
      beta:
      - 0.5
    larger_is_simpler:
    - sigma
    breakdown: null
    path: null
    simple: false
    target_range: null
  logistic:
    estimator:
      _target_: sklearn.linear_model.LogisticRegression
      max_iter: 10000
    label: Logistic regression
    features: scaled
    grid:
      C:
      - 1
    larger_is_simpler: []
    breakdown: null
    path: null
    simple: true
    target_range: null
  nb_bernoulli:
    estimator:
      _target_: sklearn.naive_bayes.BernoulliNB
    label: Bernoulli NB
    features: binary
    grid:
      alpha:
      - 1
    larger_is_simpler:
    - alpha
    breakdown: null
    path: null
    simple: true
    target_range: null
split:
  seed: 0
  repeats: 2
  folds: 2
  test_size: 0.2
  protocols:
  - grouped
search:
  method: grid
  budget: 96
  metric: accuracy
baseline: logistic
margin: null
probes:
  importance:
    shuffles: 5
    rows: 1000
  eigenvalues:
    rows: 600
claims:
  mixed_beats_gaussian:
    says: The mixed kernel beats the Gaussian
    measure: difference
    models:
    - svm_mixed
    - svm_gaussian
    table: results
    column: test_score
    where: {}
    protocol: null
    value: null
    above: 0.0
    below: null
  mixed_beats_sin:
    says: The mixed kernel beats the sin kernel
    measure: difference
    models:
    - svm_mixed
    - svm_sin
    table: results
    column: test_score
    where: {}
    protocol: null
    value: null
    above: 0.0
    below: null
  searching_beta_helps:
    says: Searching β helps
    measure: difference
    models:
    - svm_mixed_tuned
    - svm_mixed
    table: results
    column: test_score
    where: {}
    protocol: null
    value: null
    above: 0.0
    below: null
  grids_alike:
    says: The grids at β = 0.4, 0.5 and 0.6 look alike (correlation)
    measure: likeness
    models:
    - svm_mixed_tuned
    table: grid
    column: cv_mean
    where:
      beta:
      - 0.4
      - 0.5
      - 0.6
    protocol: null
    value: null
    above: 0.9
    below: null
published: null
article: null
show_times: false
suite: null
tracking:
  enabled: false
  uri: null
  experiment: kernel-study
output_dir: null
n_jobs: 1
memory_gb: null
cluster: null
reuse: true
