from runners.tasks.classification import Classification  # noqa: F401
