"""The engine. It imports no Hydra and prints nothing; `runners.study` is the way in."""
