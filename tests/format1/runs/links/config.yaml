trials: 2
seed: 0
out: null
data_dir: /tmp/study/datasets
threads: null
repeatable: true
device: auto
isolate: true
trial_timeout: null
trial_memory: null
time_budget: null
export:
  formats:
  - csv
  top_links: 2
dataset:
  name: null
  _target_: runners.graphs.readers.file.load
  edges: /tmp/study/inputs/edges.csv
  labels: null
  features: null
  bipartite: false
  source_column: null
  target_column: null
  weight_column: null
  time_column: null
  id_column: null
  label_column: null
  categorical_columns: []
  ignore_columns: []
  header: null
  separator: null
  hashtags: null
  decimal: null
  time_format: null
  label_separator: null
  missing: null
algo:
  name: deepwalk
  _target_: runners.algos.deepwalk.DeepWalk
  space:
    num_walks:
      type: int
      low: 2
      high: 20
    walk_length:
      type: int
      low: 2
      high: 80
    window:
      type: int
      low: 2
      high: 20
    dimension: 4
    learning_rate: 0.1
task:
  name: link_prediction
  _target_: runners.tasks.link_prediction.LinkPrediction
  metric: auc
  val_share: 0.1
  test_share: 0.2
  split_file: null
  time_column: null
  decoder: auto
  negatives: uniform
tuner:
  name: random
  _target_: runners.tuners.random_search.RandomSearch
config_dir: null
