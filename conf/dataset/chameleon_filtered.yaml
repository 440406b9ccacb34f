# Wikipedia pages, without the duplicates: 890 nodes, 5 classes, features.
name: chameleon_filtered
_target_: runners.graphs.named.load
data_dir: ${data_dir}
directed: null  # true keeps the directions
