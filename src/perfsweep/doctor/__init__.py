"""Checks that a study can run, before machine time is spent on it."""
