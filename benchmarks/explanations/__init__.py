"""How often the explanations are right."""
