"""Judges whether each run did its work and gave the right answer."""
