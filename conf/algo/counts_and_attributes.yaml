name: counts_and_attributes
_target_: runners.algos.baselines.graphs.CountsForest
attributes: true
space:
  trees: 200
