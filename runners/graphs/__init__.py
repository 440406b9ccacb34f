"""Graph containers, readers, named data sets, sampling and graph features."""
