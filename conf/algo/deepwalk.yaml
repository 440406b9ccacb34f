name: deepwalk
_target_: runners.algos.deepwalk.DeepWalk
space:
  num_walks: {type: int, low: 2, high: 20}
  walk_length: {type: int, low: 2, high: 80}
  window: {type: int, low: 2, high: 20}
  dimension: 64
  learning_rate: 0.1
