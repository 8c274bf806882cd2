name: comparison
task: null
baseline: logistic
margin: null
by: []
require: better
output_dir: null
search:
  metric: ''
split:
  seed: 0
data:
  target: the truth
  positive: null
  group: null
  time: null
  drop: []
  name: null
  separator: null
  decimal: null
  encoding: null
  header: null
  sheet: null
  day_first: null
  missing: null
  dates: null
compare:
  key: null
  fold: null
  model_column: null
  value_column: null
  dataset_column: null
  truth_path: null
  filter: {}
  lower_is_positive: null
  thresholds: {}
  missing: null
  rows: null
  better: null
  test_share: null
  models:
  - logistic
  - boosting
tracking:
  enabled: false
  uri: null
  experiment: null
claims: {}
