name: majority_class
_target_: runners.algos.baselines.nodes.MajorityClass
space: {}
