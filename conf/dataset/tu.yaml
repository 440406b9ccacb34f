# Your own graphs in the TU format: dataset.path=ZIP_OR_FOLDER.
name: tu
_target_: runners.graphs.collections.tu.load_tu
path: null
keep_columns: []  # node_label, edge_label or attributes' numbers, if they repeat the class by right
