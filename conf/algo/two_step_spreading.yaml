name: two_step_spreading
_target_: runners.algos.baselines.nodes.LabelSpreading
hops: 2
space:
  rate: {type: float, low: 0.02, high: 0.9, log: true}
  steps: 5
