name: wl_linear
_target_: runners.algos.weisfeiler_lehman.SubtreesLinear
space:
  rounds: {type: int, low: 1, high: 7}
  norm: {type: float, low: 1.0, high: 32.0, log: true}
