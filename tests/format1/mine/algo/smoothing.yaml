name: smoothing
_target_: smoothing.Smoothing
space:
  steps: {type: int, low: 1, high: 20}
  keep: {type: float, low: 0.01, high: 0.9, log: true}
  dimension: {choices: [32, 64, 128]}
