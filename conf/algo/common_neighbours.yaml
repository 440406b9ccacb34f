name: common_neighbours
_target_: runners.algos.baselines.links.CommonNeighbours
space:
  power: 0
