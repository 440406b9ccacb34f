name: adjacency_rows
_target_: runners.algos.linear.AdjacencyRows
space:
  norm: {type: float, low: 0.5, high: 16.0, log: true}
  power: {type: float, low: 0.2, high: 0.8}
