name: arope
_target_: runners.algos.arope.Arope
space:
  w1: {type: float, low: 0.0001, high: 0.1, log: true}
  w2: {type: float, low: 0.0001, high: 0.1, log: true}
  w3: {type: float, low: 0.0001, high: 0.1, log: true}
  dimension: 64
