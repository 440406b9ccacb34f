# Co-authors' ego networks: 5,000 graphs, 3 classes.
name: collab
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
