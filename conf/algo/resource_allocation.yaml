name: resource_allocation
_target_: runners.algos.baselines.links.CommonNeighbours
space:
  power: {type: float, low: 0.25, high: 1.75}
