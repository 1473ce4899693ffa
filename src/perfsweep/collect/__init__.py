"""Turns stored executions and imported files into runs."""
