name: smoothed_similarity
_target_: runners.algos.feature_similarity.FeatureSimilarity
space:
  dimension: {choices: [64, 128, 256, 512]}
  hops: {type: int, low: 1, high: 3}
