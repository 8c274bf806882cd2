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
compare:
  key: null
  fold: null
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
