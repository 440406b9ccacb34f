# Optuna's TPE sampler on the full graph alone. Needs the `tpe` extra.
name: tpe
_target_: runners.tuners.tpe.TPE
startup_trials: 5  # drawn at random; Optuna's own 10 would be the whole default budget
