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
  name: tu
  _target_: runners.graphs.collections.tu.load_tu
  path: /tmp/study/inputs/trees
algo:
  name: egocnn
  _target_: runners.algos.egocnn.algorithms.EgoCNN
  device: auto
  critical: gradcam
  patience: 15
  space:
    dropout: 0.3915
    tied: false
    neighbours: 2
    layers: 1
    channels: 4
    lr: 0.01
    readout: mean_max
    epochs: 15
task:
  name: graph_classification
  _target_: runners.tasks.graph_classification.GraphClassification
  fold: 0
tuner:
  name: random
  _target_: runners.tuners.random_search.RandomSearch
config_dir: null
