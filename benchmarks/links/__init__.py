"""The quality of predicted links."""
