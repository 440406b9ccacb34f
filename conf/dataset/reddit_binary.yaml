# Discussion threads: 2,000 graphs, 2 classes.
name: reddit_binary
_target_: runners.graphs.collections.named.load
data_dir: ${data_dir}
