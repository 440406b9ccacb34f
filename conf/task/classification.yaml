name: classification
_target_: runners.tasks.classification.Classification
metric: null      # micro_f1, macro_f1, auc or average_precision. null: by the class sizes
val_share: 0.1
test_share: 0.2
split_file: null  # a table of node, split
val_folds: 1  # more: cross-validate over the training and validation parts
known_label_count: false  # true: as in the papers, the score is told how many labels a node has
