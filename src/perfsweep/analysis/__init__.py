"""Statistics, rooflines, diagnosis and comparison."""
