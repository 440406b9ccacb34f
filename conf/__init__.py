"""The Hydra configs, shipped as `eautogr.conf`."""
