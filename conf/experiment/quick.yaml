# @package _global_
# A part of experiment=paper that ends within ten minutes: its AROPE rows on Pubmed and its DeepWalk
# classification of Wikipedia, with the three seeds that the paired test needs.
sweep:
  - seed=range(3) dataset=wikipedia algo=deepwalk task=classification
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - ${sweep.0} dataset=pubmed algo=arope
  - ${sweep.1} task=link_prediction task.decoder=dot
