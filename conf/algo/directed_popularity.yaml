name: directed_popularity
_target_: runners.algos.baselines.links.DirectedPopularity
space: {}
