name: directed_labels
_target_: runners.algos.linear.DirectedLabels
space:
  norm: {type: float, low: 0.5, high: 16.0, log: true}
  power: {type: float, low: 0.1, high: 1.0}
