# @package _global_
# Table 1 of the e-AutoGR paper: 13 rows, five tuners, five seeds, ten full trials.
sweep:
  - seed=range(5) dataset=wikipedia,blogcatalog,pubmed algo=arope,deepwalk task=classification
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - seed=range(5) dataset=wikipedia,blogcatalog,pubmed algo=arope,deepwalk task=link_prediction
    task.decoder=dot tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - seed=range(5) dataset=pubmed algo=gcn task=classification
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
