name: classification
_target_: runners.tasks.classification.Classification
metric: null      # micro_f1 (the default) or macro_f1
val_share: 0.1
test_share: 0.2
split_file: null  # a table of node, split
