# @package _global_
# Table 1 of the e-AutoGR paper: 13 rows, five tuners, five seeds, ten full trials.
ablation_budget: 0
sweep:
  - seed=range(5) dataset=wikipedia,blogcatalog,pubmed algo=arope,deepwalk task=classification
    task.metric=micro_f1 task.known_label_count=true task.val_folds=1
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - seed=range(5) dataset=wikipedia,blogcatalog,pubmed algo=arope,deepwalk task=link_prediction
    task.metric=auc task.negatives=uniform task.decoder=dot task.val_folds=1
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - ${sweep.0} dataset=pubmed algo=gcn
