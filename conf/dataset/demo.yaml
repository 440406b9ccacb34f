# Generated: 2,000 nodes, 5 classes, features.
name: demo
_target_: runners.graphs.named.load
