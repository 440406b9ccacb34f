name: jaccard
_target_: runners.algos.baselines.links.Jaccard
space: {}
