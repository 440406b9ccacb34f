name: graphsage
_target_: graphsage.GraphSage  # module.Class; the folder given to --config-dir is searched first
layers: 2                      # any other key goes to the class's constructor
space:
  epochs: {type: int, low: 10, high: 100}
  dropout: {type: float, low: 0.0, high: 0.7}
  lr: {type: float, low: 0.001, high: 0.05, log: true}
  aggregation: {choices: [mean, max]}
  hidden: 32                   # one value: fixed, until a user gives it a range
