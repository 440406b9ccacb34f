name: auto
_target_: runners.auto.members.Auto
# Those that do not suit the data or the task are passed over.
members: [
  majority_class, neighbour_vote, label_spreading, two_step_spreading, features_alone,
  propagated_features, adjacency_rows, prone, deepwalk, arope, structural_trees, feature_trees, gnn,
  popularity, adamic_adar, resource_allocation, jaccard, paths_of_length_three,
  personalised_pagerank, low_rank, feature_similarity, smoothed_similarity,
  directed_labels, directed_popularity, directed_paths, directed_pagerank,
  label_and_degree_counts, wl_linear, wl_forest, descriptors, graph_kernel, egocnn, gat,
  fingerprints,
]
include: []      # more members, such as your own
exclude: []
max_seconds: 60  # leaves out a member if one trial is estimated to take longer; null: none
# Changes to the members' own spaces. Each member starts at the middle of its ranges.
space:
  deepwalk: {walk_length: {low: 6, high: 40}, window: {low: 2, high: 8}, dimension: 128}
  arope: {dimension: 128}
  label_spreading: {rate: {low: 0.6}}
