name: graph_kernel
_target_: runners.algos.graph_kernel.GraphKernel
space:
  subtrees: {type: float, low: 0.05, high: 0.95}
  rounds: {type: int, low: 1, high: 4, log: true}
  ridge: {type: float, low: 0.1, high: 1.5, log: true}
  gamma: 1.0
