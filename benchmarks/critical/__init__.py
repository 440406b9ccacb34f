"""How well Ego-CNN finds critical structures."""
