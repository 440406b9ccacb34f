# Takes the keys of every task. The data settles which task it is.
defaults:
  - classification
  - link_prediction
  - graph_classification
  - _self_

name: auto
_target_: null
