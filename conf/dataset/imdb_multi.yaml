# Actors' ego networks: 1,500 graphs, 3 classes.
name: imdb_multi
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
