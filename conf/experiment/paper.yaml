# @package _global_
# Table 1 of the e-AutoGR paper: 13 rows, five tuners, five seeds, ten full trials.
# Each line of `sweep` is swept. A key on the command line, such as seed=0, replaces it in all.
sweep:
  - seed=range(5) dataset=wikipedia,blogcatalog,pubmed algo=arope,deepwalk task=classification
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - seed=range(5) dataset=wikipedia,blogcatalog,pubmed algo=arope,deepwalk task=link_prediction
    task.decoder=dot tuner=eautogr,autone,bayesopt,random,eautogr_plus
  - seed=range(5) dataset=pubmed algo=gcn task=classification
    tuner=eautogr,autone,bayesopt,random,eautogr_plus
