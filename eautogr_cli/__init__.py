"""The `eautogr` command: one module per subcommand, and what they show."""
