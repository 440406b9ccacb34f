name: adamic_adar
_target_: runners.algos.baselines.links.AdamicAdar
space: {}
