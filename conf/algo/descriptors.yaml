name: descriptors
_target_: runners.algos.graph_descriptors.Descriptors
space:
  share: {type: float, low: 0.03, high: 0.5, log: true}
  leaf_size: {type: int, low: 1, high: 8, log: true}
  trees: 300
