# Trials on k-cores, then a Gaussian process that learns how far to trust them.
name: eautogr_plus
_target_: runners.tuners.eautogr_plus.EAutoGRPlus
subgraph_budget: 1.2  # work to aim for on subgraphs, in average full trials; 0 for none
work_price: 0.2  # how much a cheaper configuration is preferred; 0 to ignore cost
