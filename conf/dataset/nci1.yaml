# Molecules: 4,110 graphs, 2 classes.
name: nci1
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
