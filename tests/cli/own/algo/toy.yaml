_target_: toy.Toy
fault: null  # what happens to trials with kind=bad
pause: 0
space:
  steps: {low: 1, high: 12}
  keep: {low: 0.0, high: 0.9}
  noise: {low: 0.001, high: 0.1, log: true}
  kind: {choices: [plain, "1", bad]}
