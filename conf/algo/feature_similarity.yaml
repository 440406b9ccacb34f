name: feature_similarity
_target_: runners.algos.feature_similarity.FeatureSimilarity
space:
  dimension: {choices: [64, 128, 256, 512]}
  hops: 0
