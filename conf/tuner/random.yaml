# Uniform draws, each hyperparameter on its own scale.
name: random
_target_: runners.tuners.random_search.RandomSearch
