defaults:
  - _self_
  - data: wine_red
  - models:
      - svm_mixed
      - svm_gaussian
      - svm_sin
      - svm_polynomial
      - svm_linear
      - logistic
      - nb_gaussian
      - nb_bernoulli
      - nb_multinomial
      - majority
  - claims: kernels
  - experiment: null

name: study
task: classification  # or regression; null: the target decides

data:
  source: file  # shipped, sklearn, uci or file
  name: null
  credit: null
  files: {}  # shipped
  loader: null  # sklearn
  path: null  # file
  id: null  # uci
  color: null  # uci: red or white, for Wine Quality
  refresh: false  # uci: download again
  timeout: 30  # uci: seconds
  api_url: null  # uci: a mirror's address
  target: null
  threshold: null  # a target at or above it is high, else low
  positive: null  # the class that precision, recall and F1 are about; default: yes, or the rarer
  min_class_rows: 0  # drop classes with fewer rows
  sample: null  # use a seeded sample of this many rows
  group: null  # rows that share this column's value stay together
  time: null  # the column that orders the rows, for the protocol time
  test_path: null  # a file of test rows, for the protocol fixed
  checks: true  # look for leaks in a file, a DataFrame or a UCI table
  drop: []
  keep: []  # features that no check may leave out
  numbers: []  # these three set a column's kind, and keep it in
  categories: []
  text: []
  # The rest is worked out from the file unless set.
  missing: null  # the words for a missing cell
  separator: null  # a character, tab or space
  decimal: null
  encoding: null
  header: null  # its line number, or false
  sheet: null
  day_first: null
  dates: null  # date columns with their formats, as in [day:ymd]; ymd, dmy, mdy or serial

split:
  seed: 0
  repeats: null  # 10 up to 2,000 rows, 5 up to 10,000, else 1
  folds: 5
  share_folds: false  # where they fit, a split's folds are its round's other test sets
  test_size: 0.2
  protocols: [grouped]  # random, blocked, time or fixed; null: the table decides

search:
  method: grid  # or random
  budget: 96  # random: grid points for each model
  metric: accuracy  # a scikit-learn scorer's name, or my_module.my_scorer; null: the target decides

for_either_task: false  # leave out the listed models that are for the other task
scale_down: false  # plan repeats, grids and rows so that a large table takes minutes
baseline: null  # a model that the others must beat
require: null  # better, not_worse or claims: exit with status 3 unless the evidence shows it
miss_cost: null  # missing a positive row costs as much as this many false alarms
by: []  # score each model within each value of these columns
margin: null  # a smaller difference does not matter; default 0.01, or 1 % of an error

compare:  # for the command compare
  key: null  # the column that joins several files; default: an id that they share
  fold: null  # the column that says which fold predicted each row
  model_column: null  # in a long table, the column that names the model
  value_column: null  # the column with each model's prediction or result
  dataset_column: null  # the column that names the data set
  truth_path: null  # the file with the truth, if the others have predictions under its name
  filter: null  # {column:value}: use only these rows
  lower_is_positive: null  # the models whose scores fall as the positive class gets likelier
  thresholds: null  # {model:value}: the score from which a row is labelled positive
  missing: null  # worst: a missing result ranks last; drop: its row is left out for all models
  rows: null  # without a truth: cases, folds or datasets
  better: null  # without a truth: higher or lower
  test_share: null  # of the rows, in each fold of a table of scores

probes:  # further measurements; null turns one off
  importance: {shuffles: 5, rows: 1000}
  eigenvalues: {rows: 600}

published: null  # the set-up that published values belong to
article: null  # the models for the article's tables
show_times: false
suite: null

tracking:
  enabled: true
  uri: null  # default: MLFLOW_TRACKING_URI, else outputs/mlflow.db
  experiment: null  # default: MLFLOW_EXPERIMENT_NAME, else kernel-study

output_dir: null  # default: a new folder under outputs/
n_jobs: null  # default: all cores
memory_gb: null  # default: 2 a core, and more only if one worker needs it
cluster: null  # local, or a Dask scheduler's address
reuse: true
