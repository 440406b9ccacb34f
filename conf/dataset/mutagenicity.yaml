# Molecules: 4,337 graphs, 2 classes, known critical edges.
name: mutagenicity
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
