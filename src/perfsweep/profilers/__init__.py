"""Profilers: pure functions from a request to commands. They run nothing and read nothing."""
