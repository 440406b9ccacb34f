name: gat
_target_: runners.algos.egocnn.algorithms.GAT
device: ${device}
critical: gradcam  # or attention
patience: 15       # epochs without progress on the validation graphs
space:
  neighbours: {choices: [4, 8, 16]}
  layers: {type: int, low: 1, high: 5}
  channels: {choices: [16, 32, 64]}
  lr: {type: float, low: 0.001, high: 0.01, log: true}
  dropout: {type: float, low: 0.0, high: 0.5}
  tied: {choices: [false, true]}
  readout: mean_max  # or sum_max
  epochs: 200        # at most
