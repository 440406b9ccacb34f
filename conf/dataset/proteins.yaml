# Proteins: 1,113 graphs, 2 classes.
name: proteins
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
