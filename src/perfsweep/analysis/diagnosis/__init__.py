"""Says why runs are slow: applies the patterns of knowledge/patterns to what was measured."""

from perfsweep.analysis.diagnosis.patterns import Pattern, list_patterns, load_patterns
from perfsweep.analysis.diagnosis.verdicts import diagnose

__all__ = ["Pattern", "diagnose", "list_patterns", "load_patterns"]
