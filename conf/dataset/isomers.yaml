# Generated molecules: 96 graphs, 2 classes, known critical nodes.
name: isomers
_target_: runners.graphs.collections.generated.isomers
