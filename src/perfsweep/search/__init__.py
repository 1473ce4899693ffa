"""Proposes variants round by round: tuning, remedies, bisection and the hunt for a culprit."""
