name: popularity
_target_: runners.algos.baselines.links.DegreeProduct
space: {}
