# Actors' ego networks: 1,000 graphs, 2 classes.
name: imdb_binary
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
