name: link_prediction
_target_: runners.tasks.link_prediction.LinkPrediction
metric: null        # recall@10 (the default), recall@K, mrr, auc or average_precision
val_share: 0.1
test_share: 0.2
split_file: null    # a table of source, target, split
val_folds: null     # of cross-validation; 1 is one validation part. null: by the data's size
time_column: null   # hold out the newest edges, by this column of the edge table
decoder: auto       # dot, context, biased, or the best of them on validation
negatives: degree_matched  # for auc and average_precision; the papers' are uniform
