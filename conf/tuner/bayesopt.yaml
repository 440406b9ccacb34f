# Bayesian optimisation on the full graph alone.
name: bayesopt
_target_: runners.tuners.bayesopt.BayesOpt
startup_trials: 5  # drawn at random
kappa: 2.576  # the next trial has the highest mean + kappa * standard deviation
