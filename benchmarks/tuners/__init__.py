"""The tuner benchmark: `python -m benchmarks.tuners`. See docs/tuners.md."""
