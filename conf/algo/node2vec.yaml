name: node2vec
_target_: runners.algos.deepwalk.Node2Vec
space:
  p: {type: float, low: 0.25, high: 4.0, log: true}
  q: {type: float, low: 0.25, high: 4.0, log: true}
  num_walks: {type: int, low: 2, high: 20}
  walk_length: {type: int, low: 2, high: 80}
  window: {type: int, low: 2, high: 20}
  dimension: 64
  learning_rate: 0.1
