"""Build, time, profile and diagnose Fortran codes across CPU and GPU setups."""

from perfsweep.api import Results, load

__all__ = ["Results", "load"]
