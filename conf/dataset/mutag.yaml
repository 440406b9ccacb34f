# Molecules: 188 graphs, 2 classes.
name: mutag
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
