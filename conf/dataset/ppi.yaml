# Protein interactions: 3,890 nodes, 50 labels.
name: ppi
_target_: runners.graphs.named.load
data_dir: ${data_dir}
