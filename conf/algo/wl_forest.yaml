name: wl_forest
_target_: runners.algos.weisfeiler_lehman.SubtreesForest
space:
  rounds: {type: int, low: 1, high: 5}
  share: {type: float, low: 0.005, high: 0.08, log: true}
  leaf_size: {type: int, low: 1, high: 3, log: true}
  trees: 200
