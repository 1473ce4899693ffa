"""Compares output fields and series of numbers, point by point."""
