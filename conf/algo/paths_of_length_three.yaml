name: paths_of_length_three
_target_: runners.algos.baselines.links.PathsOfLengthThree
space:
  power: {type: float, low: 0.25, high: 1.0}
  end_power: {type: float, low: 0.0, high: 0.6}
