name: features_alone
_target_: runners.algos.baselines.nodes.FeaturesAlone
space:
  norm: {type: float, low: 0.25, high: 64.0, log: true}
