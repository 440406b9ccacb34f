# e-AutoGR (Wang et al., ICML 2021).
name: eautogr
_target_: runners.tuners.eautogr.EAutoGR
subgraphs: 5
subgraph_trials: 25  # in all
smallest: 0.05  # a subgraph's share of the nodes
largest: 0.2
allocation: similarity  # most trials to the most similar subgraph; `distance` is Eq. 2 as printed
min_distance: 0.15  # between full trials, as a share of some range; 0 is the paper's form
standardise: true  # each graph's scores; false is the paper's form
# HyperDeco's penalties, which stand for the constraints of Eq. 8
sparsity: 0.005  # on the network's absolute weights
decorrelation: 30.0  # on the correlation that the sample weights leave
evenness: 10.0  # on the sample weights' variance
