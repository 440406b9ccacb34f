name: climb
_target_: climb.Climb
step: 0.15
