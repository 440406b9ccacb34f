name: random_guess
_target_: runners.algos.baselines.links.RandomGuess
space: {}
