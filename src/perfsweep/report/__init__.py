"""Writes the results folder: tables, charts, timelines and the report."""
