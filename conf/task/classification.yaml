name: classification
_target_: runners.tasks.classification.Classification
metric: null      # micro_f1, macro_f1, auc or average_precision. null: by the class sizes
val_share: 0.1
test_share: 0.2
split_file: null  # a table of node, split
published_split: null  # a number from 0, for the named data sets that have such splits
val_folds: null   # of cross-validation; 1 is one validation part. null: by the data's size
known_label_count: false  # true: as in the papers, the score is told how many labels a node has
