# @package _global_
# A part of experiment=paper that ends within ten minutes: its AROPE rows on Pubmed and its DeepWalk
# classification of Wikipedia, with the three seeds that the paired test needs.
ablation_budget: 0
sweep:
  - seed=range(3) dataset=wikipedia algo=deepwalk task=classification
    task.metric=micro_f1 task.known_label_count=true task.val_folds=1
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - ${sweep.0} dataset=pubmed algo=arope
  - seed=range(3) dataset=pubmed algo=arope task=link_prediction
    task.metric=auc task.negatives=uniform task.decoder=dot task.val_folds=1
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
