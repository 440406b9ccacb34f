# A generated grid: 10,000 nodes, 2 classes, features.
name: minesweeper
_target_: runners.graphs.named.load
data_dir: ${data_dir}
