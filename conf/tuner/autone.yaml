# AutoNE (Tu et al., KDD 2019): a Gaussian process over hyperparameters and graph signatures.
name: autone
_target_: runners.tuners.autone.AutoNE
subgraphs: 5
subgraph_trials: 25  # in all, shared equally
smallest: 0.05  # a subgraph's share of the nodes
largest: 0.2
kappa: 2.576  # the next trial has the highest mean + kappa * standard deviation
