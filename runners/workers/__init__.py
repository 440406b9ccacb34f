"""Run trials in processes of their own, so that no trial can take a study down with it."""
