"""What mattered in a study: importance, effects and transfer."""
