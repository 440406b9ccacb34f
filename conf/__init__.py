"""The Hydra configs, shipped as `eautogr_cli.conf`."""
