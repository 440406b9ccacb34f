name: graph_classification
_target_: runners.tasks.graph_classification.GraphClassification
fold: 0  # the test fold, 0 to 9; all ten: -m 'task.fold=range(10)'
