# Your own graphs in the TU format: dataset.path=ZIP_OR_FOLDER.
name: tu
_target_: runners.graphs.collections.tu.load_tu
path: null
