"""eautogr."""
