"""Reads Fortran: its text, its names, what its loops do, and how often they did it."""
