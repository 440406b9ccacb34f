name: directed_paths
_target_: runners.algos.baselines.links.DirectedPaths
space:
  power: {type: float, low: 0.25, high: 1.0}
  end_power: {type: float, low: 0.0, high: 0.6}
