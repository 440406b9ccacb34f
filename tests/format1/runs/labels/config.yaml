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
  top_links: 10
dataset:
  name: null
  _target_: runners.graphs.readers.file.load
  edges: /tmp/study/inputs/edges.csv
  labels: /tmp/study/inputs/nodes.csv
  features: /tmp/study/inputs/nodes.csv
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
  name: gcn
  _target_: runners.algos.gcn.GCN
  device: auto
  space:
    epochs: 40
    hidden: 4
    lr:
      type: float
      low: 0.02
      high: 0.1
      log: true
    dropout:
      type: float
      low: 0.1
      high: 0.9
    weight_decay:
      type: float
      low: 0.0001
      high: 0.001
      log: true
    dimension: 64
task:
  name: classification
  _target_: runners.tasks.classification.Classification
  metric: micro_f1
  val_share: 0.1
  test_share: 0.2
  split_file: null
tuner:
  name: random
  _target_: runners.tuners.random_search.RandomSearch
config_dir: null
