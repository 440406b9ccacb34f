name: degree_product
_target_: runners.algos.baselines.links.DegreeProduct
space: {}
