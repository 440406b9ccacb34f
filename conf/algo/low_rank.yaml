name: low_rank
_target_: runners.algos.spectral.LowRank
space:
  dimension: {type: int, low: 16, high: 256, log: true}
  power: {type: float, low: 0.0, high: 0.5}
