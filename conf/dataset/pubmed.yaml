# Citations: 19,717 nodes, 3 classes, features.
name: pubmed
_target_: runners.graphs.named.load
data_dir: ${data_dir}
