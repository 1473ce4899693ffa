"""Caliper: .cali streams, JSON in its layouts, and text reports."""
