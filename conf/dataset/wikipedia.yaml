# Words that occur together: 4,777 nodes, 40 labels.
name: wikipedia
_target_: runners.graphs.named.load
data_dir: ${data_dir}
weighted: false  # true uses the co-occurrence counts as edge weights
