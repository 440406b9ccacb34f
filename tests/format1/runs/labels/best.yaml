trials: 1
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
    lr: 0.07051
    dropout: 0.1073
    weight_decay: 0.0001395
    epochs: 40
    hidden: 4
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
