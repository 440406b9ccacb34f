# Citations: 3,327 nodes, 6 classes, features.
name: citeseer
_target_: runners.graphs.named.load
data_dir: ${data_dir}
