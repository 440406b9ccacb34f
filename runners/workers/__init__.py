"""Run trials in processes of their own, so that no trial can take a study down with it."""

# How a request can end.
OK, FAILED, CRASHED = "ok", "failed", "crashed"
TIMEOUT, OUT_OF_MEMORY = "timeout", "out_of_memory"
