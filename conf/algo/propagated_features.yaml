name: propagated_features
_target_: runners.algos.linear.PropagatedFeatures
space:
  hops: {type: int, low: 1, high: 4}
  norm: {type: float, low: 0.25, high: 16.0, log: true}
  gain: {type: float, low: 0.5, high: 3.0, log: true}
