name: fingerprints
_target_: runners.algos.fingerprints.Fingerprints
space:
  radius: {type: int, low: 1, high: 3}
  share: {type: float, low: 0.005, high: 0.1, log: true}
  leaf_size: {type: int, low: 1, high: 3, log: true}
  trees: 300
