"""The parts of the report, each a function from the analysis to blocks."""
