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
  dates: null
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
  time: null
  test_path: null
  checks: true
  drop: []
  keep: []
  numbers: []
  categories: []
  text: []
models:
  svm_mixed:
    estimator:
      _target_: pipeline.svm.KernelSVC
      kernel:
        _target_: pipeline.svm.Mixed
    regressor: null
    label: Mixed SVM
    features: scaled
    drop: []
    grid:
      C:
      - 1
      - 4
      sigma:
      - 1
      - 4
      beta:
      - 0.5
    quick_grid:
      C:
      - 0.25
      - 0.5
      - 1.0
      - 2.0
      - 4.0
      - 8.0
      - 16.0
      - 32.0
      - 64.0
      - 128.0
      sigma:
      - 1.0
      - 2.0
      - 4.0
      - 8.0
      - 16.0
      - 32.0
    max_rows: null
    cost:
      fit: 0.001
      column: 0.0
      cell: 0.0
      entry: 0.0
      pair: 1.5e-08
      for_each: null
      for_each_class: false
    larger_is_simpler:
    - sigma
    log_uniform: []
    breakdown: null
    path: null
    simple: false
    target_range: null
  logistic:
    estimator:
      _target_: sklearn.linear_model.LogisticRegression
      max_iter: 10000
    regressor: null
    label: Logistic regression
    features: scaled
    drop: []
    grid:
      C:
      - 1
    quick_grid:
      C:
      - 0.015625
      - 0.125
      - 1.0
      - 8.0
      - 64.0
    max_rows: null
    cost:
      fit: 0.003
      column: 0.0
      cell: 0.0
      entry: 4.0e-07
      pair: 0.0
      for_each: null
      for_each_class: true
    larger_is_simpler: []
    log_uniform: []
    breakdown: null
    path: null
    simple: true
    target_range: null
  boosting:
    estimator:
      _target_: pipeline.fitted.boosted_trees.BoostedClassifier
    regressor: pipeline.fitted.boosted_trees.BoostedRegressor
    label: Boosted trees
    features: trees
    drop: []
    grid:
      max_iter:
      - 5
    quick_grid: {}
    max_rows: null
    cost:
      fit: 0.00015
      column: 4.0e-06
      cell: 2.5e-09
      entry: 0.0
      pair: 0.0
      for_each: max_iter
      for_each_class: true
    larger_is_simpler: []
    log_uniform: []
    breakdown: null
    path: null
    simple: false
    target_range: null
  blend:
    estimator:
      _target_: pipeline.fitted.blend.Blend
    regressor: null
    label: Blend
    features: scaled
    drop: []
    grid: {}
    quick_grid: {}
    max_rows: null
    cost:
      fit: 0.0
      column: 0.0
      cell: 0.0
      entry: 0.0
      pair: 0.0
      for_each: null
      for_each_class: false
    larger_is_simpler: []
    log_uniform: []
    breakdown: null
    path: null
    simple: false
    target_range: null
split:
  seed: 0
  repeats: 2
  folds: 2
  share_folds: true
  test_size: 0.2
  protocols:
  - grouped
search:
  method: grid
  budget: 96
  metric: accuracy
for_either_task: true
scale_down: false
baseline: logistic
require: not_worse
miss_cost: null
by: []
margin: null
probes:
  importance:
    shuffles: 5
    rows: 1000
  eigenvalues: null
claims: {}
published: null
article: null
show_times: false
suite: null
tracking:
  enabled: false
  uri: null
  experiment: null
output_dir: null
n_jobs: 1
memory_gb: null
cluster: null
reuse: true
