name: link_ranker
_target_: runners.auto.ranker.LinkRanker
members: [
  deepwalk, low_rank, popularity, adamic_adar, resource_allocation, jaccard, paths_of_length_three,
  personalised_pagerank, feature_similarity, smoothed_similarity,
  directed_popularity, directed_paths, directed_pagerank,
]
space:
  trees: {type: int, low: 50, high: 300, log: true}
  leaves: {type: int, low: 4, high: 16, log: true}
  lr: 0.08
  candidates: 30  # that each member proposes for a node
