"""Tasks: splits, scoring, simple baselines and exported predictions."""
