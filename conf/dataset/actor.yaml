# Actors on the same Wikipedia page: 7,600 nodes, 5 classes, features.
name: actor
_target_: runners.graphs.named.load
data_dir: ${data_dir}
