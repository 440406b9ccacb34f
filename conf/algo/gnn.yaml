name: gnn
_target_: runners.algos.gnn.GNN
device: ${device}
patience: 6  # checks without progress, one in every four epochs
space:
  layers: {type: int, low: 2, high: 8, log: true}
  hidden: {choices: [16, 32, 64]}
  lr: {type: float, low: 0.005, high: 0.05, log: true}
  dropout: {type: float, low: 0.1, high: 0.7}
  shown: 0.8   # in each epoch, up to this share of the training labels are inputs
  epochs: 200  # at most
