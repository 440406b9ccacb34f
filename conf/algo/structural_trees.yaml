name: structural_trees
_target_: runners.algos.node_trees.StructuralTrees
space:
  trees: {type: int, low: 25, high: 250, log: true}
  leaves: {type: int, low: 4, high: 32, log: true}
  lr: 0.1
