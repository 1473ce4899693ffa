"""Runs builds and measurements, and stores what they produce. Light: it runs beside the measurement."""
