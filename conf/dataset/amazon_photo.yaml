# Products bought together: 7,650 nodes, 8 classes, features.
name: amazon_photo
_target_: runners.graphs.named.load
data_dir: ${data_dir}
directed: null  # true keeps the directions
