name: neighbour_vote
_target_: runners.algos.baselines.nodes.NeighbourVote
space: {}
