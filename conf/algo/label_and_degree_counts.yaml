name: label_and_degree_counts
_target_: runners.algos.baselines.graphs.CountsForest
space:
  trees: 200
