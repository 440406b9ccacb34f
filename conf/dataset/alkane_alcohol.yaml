# Generated molecules: 98 graphs, 2 classes, known critical nodes.
name: alkane_alcohol
_target_: runners.graphs.collections.generated.alkane_alcohol
