name: gcn
_target_: runners.algos.gcn.GCN
device: ${device}
space:
  epochs: {type: int, low: 2, high: 300}
  hidden: {type: int, low: 2, high: 64}
  lr: {type: float, low: 0.0001, high: 0.1, log: true}
  dropout: {type: float, low: 0.1, high: 0.9}
  weight_decay: {type: float, low: 0.0001, high: 0.001, log: true}
  dimension: 64  # of the vectors in link prediction
