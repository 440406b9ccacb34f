# Citations: 2,708 nodes, 7 classes, features.
name: cora
_target_: runners.graphs.named.load
data_dir: ${data_dir}
