# Friendships of bloggers: 10,312 nodes, 39 labels.
name: blogcatalog
_target_: runners.graphs.named.load
data_dir: ${data_dir}
