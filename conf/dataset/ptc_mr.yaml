# Molecules: 344 graphs, 2 classes.
name: ptc_mr
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
