name: prone
_target_: runners.algos.spectral.ProNE
space:
  dimension: {choices: [32, 64, 128, 192, 256]}
  mu: {type: float, low: 0.0, high: 0.4}
  theta: {type: float, low: 0.125, high: 2.0, log: true}
