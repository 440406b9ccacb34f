"""Tuners. Each is a subclass of `runners.tuners.base.Tuner` and a YAML in `conf/tuner/`."""
