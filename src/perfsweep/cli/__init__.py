"""The perfsweep command."""
