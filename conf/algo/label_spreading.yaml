name: label_spreading
_target_: runners.algos.baselines.nodes.LabelSpreading
space:
  rate: {type: float, low: 0.1, high: 0.99}
  steps: 20
