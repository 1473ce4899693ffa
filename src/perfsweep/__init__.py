"""Build, time, profile and diagnose Fortran codes across CPU and GPU setups."""
