name: directed_pagerank
_target_: runners.algos.baselines.links.DirectedPageRank
space:
  restart: {type: float, low: 0.05, high: 0.9, log: true}
  steps: {type: int, low: 2, high: 15}
